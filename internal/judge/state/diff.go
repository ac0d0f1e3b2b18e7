package state

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Difference is a place at which two states part.
type Difference struct {
	Place
	// Object is the object's real key: in the state that was got, if it is there.
	Object object.Key
	// Want and Got are empty where the field or object is absent. They may hold Secret values.
	Want, Got string
}

// Missing reports whether the wanted field or object is absent.
func (d Difference) Missing() bool { return d.Got == "" }

// Extra reports whether a field or object is there that was not wanted.
func (d Difference) Extra() bool { return d.Want == "" }

// InStatus reports whether the place is one where controllers keep records about
// themselves, as opposed to content that others consume.
func (p Place) InStatus() bool {
	return strings.HasPrefix(p.Field, "status.") || strings.HasPrefix(p.Field, "metadata.annotations.")
}

// Identity is the field at which an object differs from its own re-creation.
const Identity = "metadata.uid"

const present = "present"

// Diff lists where got differs from want, noise aside.
func (n Noise) Diff(want, got State) []Difference {
	return n.diffViews(n.view(want), n.view(got), want.Origin, got.Origin)
}

func (n Noise) diffViews(wantView, gotView view, want, got Origin) []Difference {
	var differences []Difference
	for _, alias := range union(wantView, gotView, object.Key.Compare) {
		w, g := wantView[alias], gotView[alias]
		d := Difference{Place: Place{Alias: unnumbered(alias)}, Object: object.KeyOf(cmp.Or(g.obj, w.obj))}
		switch {
		case g.obj == nil:
			d.Want = present
			differences = append(differences, d)
		case w.obj == nil:
			d.Got = present
			if g.fields[Terminating] != "" {
				d.Field, d.Got = Terminating, g.fields[Terminating]
			}
			differences = append(differences, d)
		case !maps.Equal(w.fields, g.fields):
			for _, path := range union(w.fields, g.fields, strings.Compare) {
				d.Field, d.Want, d.Got = path, shown(w.fields, path), shown(g.fields, path)
				if d.Want != d.Got && !isIncidental(d, want, got) {
					differences = append(differences, d)
				}
			}
		}
	}
	return slices.DeleteFunc(differences, n.hides)
}

// Changes lists what changed between two moments of one run. There a random
// value has no reason to differ, unless it is a record such as an instance's name.
func (n Noise) Changes(before, after State) []Difference {
	if maps.Equal(before.Objects, after.Objects) {
		return nil
	}
	n.places = cloneOrNew(n.places)
	maps.DeleteFunc(n.places, func(place Place, v variation) bool { return v != inTime && !place.InStatus() })
	beforeView, afterView := n.view(before), n.view(after)
	differences := n.diffViews(beforeView, afterView, before.Origin, after.Origin)
	for _, alias := range union(beforeView, afterView, object.Key.Compare) {
		old, current := beforeView[alias].obj, afterView[alias].obj
		if old != nil && current != nil && old.GetUID() != current.GetUID() && !n.Ignores(object.KeyOf(current), Identity) {
			differences = append(differences, Difference{
				Place: Place{unnumbered(alias), Identity}, Object: object.KeyOf(current),
				Want: string(old.GetUID()), Got: string(current.GetUID()),
			})
		}
	}
	return differences
}

// Touched lists the fields at which two versions of one object differ, times included.
func Touched(change object.Change) []string {
	if change.Old == nil || change.New == nil {
		return []string{""}
	}
	same := func(text string) string { return text }
	old, current := flatten(change.Old, same), flatten(change.New, same)
	return slices.DeleteFunc(union(old, current, strings.Compare), func(path string) bool { return old[path] == current[path] })
}

var (
	freeText      = regexp.MustCompile(`^status\.(.*\.)?message$`)
	versionRecord = regexp.MustCompile(`(?i)(version|revision|rv)[^.]*$`)
	counterRecord = regexp.MustCompile(`(?i)generation$`)
)

// isIncidental reports whether a difference tells only of the road taken, not of where it ended.
func isIncidental(d Difference, want, got Origin) bool {
	switch {
	case freeText.MatchString(d.Field):
		return true
	case d.Missing() || d.Extra():
		return cmp.Or(d.Want, d.Got) == clockReading
	case counterRecord.MatchString(d.Field):
		return !isOwnGeneration(d.Field)
	}
	return versionRecord.MatchString(d.Field) && want.isRevision(d.Want) && got.isRevision(d.Got)
}

// shown tells an empty value from an absent one.
func shown(all fields, path string) string {
	if value, ok := all[path]; ok {
		return cmp.Or(value, `""`)
	}
	return ""
}

func union[K comparable, V any, M ~map[K]V](a, b M, compare func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}
