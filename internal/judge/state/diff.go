package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Place is a field of an object or, with no field, the object itself.
type Place struct {
	// Alias is the object's key, with * for the random part of its name.
	Alias object.Key
	Field string
}

// IsRecord reports whether the place is one where controllers keep records about
// themselves, as opposed to content that others consume.
func (p Place) IsRecord() bool {
	return p.InStatus() || strings.HasPrefix(p.Field, "metadata.annotations.")
}

// InStatus reports whether the place is in an object's status.
func (p Place) InStatus() bool { return strings.HasPrefix(p.Field, "status.") }

// InConditions reports whether the place is in an object's status conditions.
func (p Place) InConditions() bool { return strings.HasPrefix(p.Field, "status.conditions") }

// Difference is a place at which two states part.
type Difference struct {
	Place
	// Object is the object's real key: in the state that was got, if it is there.
	Object object.Key
	// Want and Got are empty where the field or object is absent. They may hold Secret values.
	Want, Got string
	Evidence  Evidence
}

// Missing reports whether the wanted field or object is absent.
func (d Difference) Missing() bool { return d.Got == "" }

// Extra reports whether a field or object is there that was not wanted.
func (d Difference) Extra() bool { return d.Want == "" }

const (
	// UID is the field at which an object differs from its own re-creation.
	UID     = "metadata.uid"
	present = "present"
)

// Compare lists every place at which got differs from want, each with the evidence that it is noise.
func (n Noise) Compare(want, got State) []Difference {
	return comparison{n, n.view(want), n.view(got)}.differences()
}

// Diff lists the differences that show no sign of being noise.
func (n Noise) Diff(want, got State) []Difference { return Unexplained(n.Compare(want, got)) }

// Unexplained keeps the differences that show no sign of being noise.
func Unexplained(differences []Difference) []Difference {
	return slices.DeleteFunc(differences, func(d Difference) bool { return d.Evidence != 0 })
}

func (c comparison) differences() []Difference {
	var differences []Difference
	c = c.pairPods()
	for _, alias := range union(c.want.entries, c.got.entries, object.Key.Compare) {
		w, g := c.want.entries[alias], c.got.entries[alias]
		add := func(d Difference) {
			d.Alias, d.Object = unnumbered(alias), object.KeyOf(cmp.Or(g.obj, w.obj))
			if w.obj != nil && g.obj != nil {
				d.Evidence = c.evidenceIn(d, w.fields[d.Field], g.fields[d.Field])
			}
			d.Evidence |= c.learntOf(d, c.got.Origin)
			if c.Ignores(w.obj, d.Field) || c.Ignores(g.obj, d.Field) {
				d.Evidence |= Ignored
			}
			differences = append(differences, d)
		}
		switch {
		case g.obj == nil:
			add(Difference{Want: present})
		case w.obj == nil && g.obj.GetDeletionTimestamp() != nil:
			add(Difference{Place: Place{Field: Terminating}, Got: g.fields.shown(Terminating)})
		case w.obj == nil:
			add(Difference{Got: present})
		case !maps.Equal(w.fields, g.fields):
			for _, path := range union(w.fields, g.fields, strings.Compare) {
				d := Difference{Place: Place{Field: path}, Want: w.fields.shown(path), Got: g.fields.shown(path)}
				if isSameText(w.fields[path], g.fields[path]) {
					continue
				}
				if d.Want != d.Got && (!isOrder(path) || isReordering(d)) || w.fields[path].raw != g.fields[path].raw && !isOrder(path) {
					add(d)
				}
			}
		}
	}
	c.markFollowers(differences)
	return differences
}

// isSameText reports whether two values differ only in that one state has the Pod which both name, and the other has not.
func isSameText(a, b value) bool {
	return a.raw != "" && a.raw == b.raw && strings.Count(a.named, "<") == strings.Count(b.named, "<") && !strings.Contains(a.named+b.named, "<former ")
}

// isReordering tells another order of the same items from a list with other items, which differ by themselves.
func isReordering(d Difference) bool {
	sorted := func(ids string) []string { return slices.Sorted(strings.SplitSeq(ids, ",")) }
	return slices.Equal(sorted(d.Want), sorted(d.Got))
}

// CompareMoments lists what changed between two moments of one run. There a random
// value has no reason to differ, unless it is a record such as an instance's name.
func (n Noise) CompareMoments(before, after State) []Difference {
	if maps.Equal(before.Objects, after.Objects) {
		return nil
	}
	c := comparison{n, n.view(before), n.view(after)}
	differences := c.differences()
	for i, d := range differences {
		if differences[i].Evidence &^= Race; !d.IsRecord() {
			differences[i].Evidence &^= Random
		}
	}
	for _, alias := range union(c.want.entries, c.got.entries, object.Key.Compare) {
		old, current := c.want.entries[alias].obj, c.got.entries[alias].obj
		if old == nil || current == nil || old.GetUID() == current.GetUID() || alias.IsCore("Pod") && isStill(current, before) {
			continue
		}
		d := Difference{Place: Place{unnumbered(alias), UID}, Object: object.KeyOf(current), Want: string(old.GetUID()), Got: string(current.GetUID())}
		if n.Ticks(Place{Alias: d.Alias}) {
			d.Evidence |= Heartbeat
		}
		if n.Ignores(current, UID) {
			d.Evidence |= Ignored
		}
		differences = append(differences, d)
	}
	c.markFollowers(differences)
	return differences
}

// isStill reports whether an object is in a state, perhaps under another number.
func isStill(obj *unstructured.Unstructured, in State) bool {
	other := in.Objects[object.KeyOf(obj)]
	return other != nil && other.GetUID() == obj.GetUID()
}

// Changes lists the changes between two moments of one run that show no sign of being noise.
func (n Noise) Changes(before, after State) []Difference {
	return Unexplained(n.CompareMoments(before, after))
}

func union[K comparable, V any, M ~map[K]V](a, b M, compare func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}
