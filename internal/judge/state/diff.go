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
	Course    Course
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
	return n.CompareAfter(nil, want, got, false)
}

// Diff lists the differences that show no sign of being noise.
func (n Noise) Diff(want, got State) []Difference { return Unexplained(n.Compare(want, got)) }

// Unexplained keeps the differences that show no sign of being noise.
func Unexplained(differences []Difference) []Difference {
	return slices.DeleteFunc(differences, func(d Difference) bool { return d.Evidence != 0 })
}

func (c comparison) differences() (differences []Difference) {
	c = c.pairPods().pairRevisions()
	for _, alias := range union(c.want.entries, c.got.entries, object.Key.Compare) {
		differences = append(differences, c.differencesAt(alias)...)
	}
	c.markFollowers(differences)
	return differences
}

func (c comparison) differencesAt(alias object.Key) (differences []Difference) {
	w, g := c.want.entries[alias], c.got.entries[alias]
	add := func(d Difference, want, got value) {
		d.Alias, d.Object = unnumbered(alias), object.KeyOf(cmp.Or(g.obj, w.obj))
		if w.obj != nil && g.obj != nil {
			d.Evidence |= c.evidenceIn(d, want, got)
		}
		d.Evidence |= c.learntOf(d, c.got.Origin)
		if c.Ignores(w.obj, d.Field) || c.Ignores(g.obj, d.Field) {
			d.Evidence |= Ignored
		}
		// Most differences are times and UIDs, which need no look at the past.
		if d.Course == 0 && !d.Evidence.Has(Identity|Clock|Order) {
			d.Course = c.courseOf(alias, d, want, got)
		}
		differences = append(differences, d)
	}
	if course := c.renamed[alias]; course != 0 {
		want, got := w.obj.GetName(), g.obj.GetName()
		add(Difference{Place: Place{Field: Name}, Want: want, Got: got, Course: course}, verbatim(want), verbatim(got))
	}
	switch none := (value{}); {
	case g.obj == nil:
		add(Difference{Want: present}, none, none)
	case w.obj == nil && g.obj.GetDeletionTimestamp() != nil:
		add(Difference{Place: Place{Field: Terminating}, Got: g.fields.shown(Terminating)}, none, none)
	case w.obj == nil:
		add(Difference{Got: present}, none, none)
	case !maps.Equal(w.fields, g.fields):
		want, got := opened(w, g)
		for _, path := range union(want, got, strings.Compare) {
			d := Difference{Place: Place{Field: path}, Want: want.shown(path), Got: got.shown(path)}
			differs := d.Want != d.Got && (!isOrder(path) || isReordering(d)) || want[path].raw != got[path].raw && !isOrder(path)
			if !differs || isSameText(want[path], got[path]) {
				continue
			}
			if isRearranged(w, g, path) {
				d.Evidence = Order
			}
			add(d, want[path], got[path])
		}
	}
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
	c := comparison{Noise: n, want: n.view(before), got: n.view(after)}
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
