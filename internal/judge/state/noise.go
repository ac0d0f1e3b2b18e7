package state

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Noise is what has been seen to vary by itself. The zero value has seen nothing.
// A Noise never changes: its methods return a new one.
type Noise struct {
	names  []namePattern
	keys   map[object.Key][]keyPattern
	varied map[Place][]sample
	// ticking has true for the places that a timer changes, and false for those that only a restart does.
	ticking map[Place]bool
	ignored []scenario.Ignore
}

// sample is a value that a place had in one run, which its start identifies. It is empty if the place was absent.
type sample struct {
	Value string
	Run   time.Time
}

// Ignoring adds the user's own rules.
func (n Noise) Ignoring(rules []scenario.Ignore) Noise {
	n.ignored = slices.Concat(n.ignored, rules)
	return n
}

// Ticks reports whether a timer is known to change a place.
func (n Noise) Ticks(place Place) bool { return n.ticking[place] }

// TicksIn reports whether a timer is known to change any part of an object.
func (n Noise) TicksIn(alias object.Key) bool {
	for place, byTimer := range n.ticking {
		if byTimer && place.Alias == alias {
			return true
		}
	}
	return false
}

// Renewing adds places that each restart changes. A hot loop does that too, so they are still watched for one.
func (n Noise) Renewing(places ...Place) Noise {
	n.ticking = cloneOrNew(n.ticking)
	for _, place := range places {
		n.ticking[place] = n.Ticks(place)
	}
	return n
}

func (n Noise) changesByItself(place Place) bool {
	_, known := n.ticking[place]
	return known
}

// Ticking adds places that keep changing within a run, such as a heartbeat.
func (n Noise) Ticking(places ...Place) Noise {
	n.ticking = cloneOrNew(n.ticking)
	for _, place := range places {
		n.ticking[place] = true
	}
	return n
}

// Learn adds what differs between two repeats of the same steps, but for the differences that matter.
func (n Noise) Learn(a, b State, matters func(Difference) bool) Noise {
	n.names = slices.Concat(n.names, n.randomNames(a, b))
	n.keys = n.withRandomKeys(a, b)
	differences := n.Diff(a, b)
	n.varied = cloneOrNew(n.varied)
	for _, d := range differences {
		if !matters(d) {
			n.varied[d.Place] = slices.Concat(n.varied[d.Place], []sample{{d.Want, a.Origin.Began}, {d.Got, b.Origin.Began}})
		}
	}
	return n
}

// learntOf returns what earlier runs say of a difference that the run got shows.
func (n Noise) learntOf(d Difference, got Origin) (e Evidence) {
	inPresence := d.Missing() || d.Extra()
	if n.changesByItself(d.Place) && (!inPresence || d.IsRecord() || d.Field == "") {
		e |= Heartbeat
	}
	samples := n.varied[d.Place]
	// A random part may keep a value from being read, in some runs and not in others.
	switch whole := (Place{d.Alias, d.Whole()}); {
	case len(samples) > 0 || inPresence || !holdsData(d.Alias, d.Field):
	case whole != d.Place && len(n.varied[whole]) > 0, whole == d.Place && n.variesInPart(whole):
		return e | Random
	}
	wasAbsent := slices.ContainsFunc(samples, func(s sample) bool { return s.Value == "" })
	cameBack := IsWord(d.Got) &&
		slices.ContainsFunc(samples, func(s sample) bool { return s.Value == d.Got && !s.Run.Equal(got.Began) })
	switch {
	case len(samples) == 0, inPresence && !wasAbsent:
	case inPresence, cameBack:
		e |= Race
	default:
		e |= Random
	}
	return e
}

// Ignores reports whether the user's rules leave out a field of obj or, given none, all of it. obj may be nil.
func (n Noise) Ignores(obj *unstructured.Unstructured, field string) bool {
	return obj != nil && slices.ContainsFunc(n.ignored, func(rule scenario.Ignore) bool {
		if rule.Object != nil && !rule.Object.Matches(obj) {
			return false
		}
		return rule.Field == "" || object.Glob(rule.Field, field) ||
			object.Glob(rule.Field+".*", field) || object.Glob(rule.Field+"[*", field)
	})
}

// steady returns the fields that are not known to vary, in whole or in part.
func (n Noise) steady(alias object.Key, all fields) fields {
	steady := maps.Clone(all)
	maps.DeleteFunc(steady, func(path string, _ value) bool {
		place := Place{alias, path}
		return n.changesByItself(place) || len(n.varied[place]) > 0 || holdsData(alias, path) && n.variesInPart(place)
	})
	return steady
}

func (n Noise) variesInPart(whole Place) bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(n.varied)), maps.Keys(n.ticking)), func(part Place) bool {
		return part.Alias == whole.Alias && part.Whole() == whole.Field
	})
}

func cloneOrNew[K comparable, V any](original map[K]V) map[K]V {
	clone := make(map[K]V, len(original))
	maps.Copy(clone, original)
	return clone
}
