package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Noise is what varies by itself, and so is left out of comparisons. The zero
// value knows only times, UIDs and generated names. A Noise never changes: its
// methods return a new one.
type Noise struct {
	names   []namePattern
	places  map[Place]variation
	ignored []scenario.Ignore
}

// Place is a field of an object or, with no field, the object itself.
type Place struct {
	// Alias is the object's key, with * for the random part of its name.
	Alias object.Key
	Field string
}

type variation int

const (
	// inValue and inPresence vary from one run to the next.
	inValue variation = iota + 1
	inPresence
	// inTime varies within a run.
	inTime
)

// namePattern covers names that begin alike and end in a random part.
type namePattern struct {
	alias object.Key
	// fixed are the names that fit the pattern but are the same in every run.
	fixed []string
}

func (p namePattern) covers(key object.Key) bool {
	return siblings(key, p.alias) && object.Glob(p.alias.Name, key.Name) && !slices.Contains(p.fixed, key.Name)
}

func siblings(a, b object.Key) bool {
	return a.GroupKind() == b.GroupKind() && a.Namespace == b.Namespace
}

// Ignoring adds the user's own rules.
func (n Noise) Ignoring(rules []scenario.Ignore) Noise {
	n.ignored = slices.Concat(n.ignored, rules)
	return n
}

// Ticks reports whether a place is known to change within a run.
func (n Noise) Ticks(place Place) bool { return n.places[place] == inTime }

// Ticking adds places that keep changing within a run, such as a heartbeat.
func (n Noise) Ticking(places ...Place) Noise {
	n.places = cloneOrNew(n.places)
	for _, place := range places {
		n.places[place] = inTime
	}
	return n
}

// Learn adds whatever differs between two repeats of the same steps.
func (n Noise) Learn(a, b State) Noise {
	n.names = slices.Concat(n.names, n.randomNames(a, b))
	differences := n.Diff(a, b)
	n.places = cloneOrNew(n.places)
	for _, d := range differences {
		n.places[d.Place] = inValue
		if d.Missing() || d.Extra() {
			n.places[d.Place] = inPresence
		}
	}
	return n
}

// randomNames pairs the objects that only a has with those that only b has.
func (n Noise) randomNames(a, b State) []namePattern {
	onlyA, onlyB := n.unmatched(a, b), n.unmatched(b, a)
	var patterns []namePattern
	for _, key := range onlyA {
		prefix, paired := "", false
		for _, other := range onlyB {
			if shared := sharedWords(key.Name, other.Name); siblings(key, other) && len(shared) >= len(prefix) {
				prefix, paired = shared, true
			}
		}
		if !paired {
			continue
		}
		pattern := namePattern{alias: key}
		pattern.alias.Name = prefix + "*"
		for other := range a.Objects {
			if siblings(key, other) && b.Objects[other] != nil {
				pattern.fixed = append(pattern.fixed, other.Name)
			}
		}
		patterns = append(patterns, pattern)
	}
	slices.SortStableFunc(patterns, func(p, q namePattern) int { return len(q.alias.Name) - len(p.alias.Name) })
	return patterns
}

func (n Noise) unmatched(s, other State) []object.Key {
	return slices.DeleteFunc(s.Keys(), func(key object.Key) bool {
		return other.Objects[key] != nil || n.Alias(s.Objects[key]) != key
	})
}

// sharedWords returns the common prefix up to its last separator: random parts may begin alike by chance.
func sharedWords(a, b string) string {
	end := 0
	for end < min(len(a), len(b)) && a[end] == b[end] {
		end++
	}
	return a[:strings.LastIndexAny(a[:end], "-.")+1]
}

func (n Noise) hides(d Difference) bool {
	switch n.places[d.Place] {
	case inPresence, inTime:
		return true
	case inValue:
		if !d.Missing() && !d.Extra() {
			return true
		}
	}
	return n.Ignores(d.Object, d.Field)
}

// Ignores reports whether the user's rules leave out a field or, given none, the whole object.
func (n Noise) Ignores(key object.Key, field string) bool {
	return slices.ContainsFunc(n.ignored, func(rule scenario.Ignore) bool {
		if rule.Object != nil && !rule.Object.MatchesName(key.Group, key.Kind, key.Namespace, key.Name) {
			return false
		}
		return rule.Field == "" || object.Glob(rule.Field, field) ||
			object.Glob(rule.Field+".*", field) || object.Glob(rule.Field+"[*", field)
	})
}

// steady returns the fields that are not known to vary.
func (n Noise) steady(alias object.Key, all fields) fields {
	steady := maps.Clone(all)
	maps.DeleteFunc(steady, func(path, _ string) bool { return n.places[Place{alias, path}] != 0 })
	return steady
}

func cloneOrNew(places map[Place]variation) map[Place]variation {
	clone := make(map[Place]variation, len(places))
	maps.Copy(clone, places)
	return clone
}
