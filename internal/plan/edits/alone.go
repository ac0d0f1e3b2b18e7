package edits

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// maxClasses is how many sets of fields that reach the same children are changed on their own.
const maxClasses = 6

// editApart finds the fields that reach a child only when another changes with them, as one does that is missing from a hash.
// It sets one field after the other, and then changes together only those that led to the same writes. None of them can carry another along.
func (s *search) editApart(set Change) {
	if set.Fields = without(set.Fields, s.faulty); len(set.Fields) < 2 {
		return
	}
	var walked []*Field
	var versions []Version
	s.lab.DryRun(func(accepts func(*unstructured.Unstructured) bool) {
		walked, versions = nil, nil
		for _, f := range set.Fields {
			if next := set.only(append(slices.Clip(walked), f)).After(); accepts(s.Build(next)) {
				walked, versions = append(walked, f), append(versions, next)
			}
		}
	})
	classes, all := map[string][]*Field{}, map[string]bool{}
	for i, children := range s.lab.Walk(versions) {
		name := strings.Join(children, "\n")
		classes[name] = append(classes[name], walked[i])
		for _, child := range children {
			all[child] = true
		}
	}
	delete(classes, strings.Join(slices.Sorted(maps.Keys(all)), "\n"))
	names := slices.SortedFunc(maps.Keys(classes), func(a, b string) int { return cmp.Or(len(classes[b])-len(classes[a]), strings.Compare(a, b)) })
	for _, name := range names[:min(len(names), maxClasses)] {
		for _, part := range s.fitParts(set.only(classes[name])) {
			s.planCulprits(part)
		}
	}
}

// planCulprits plans one run with the fields of a change that fail, since they are likely to have one cause.
func (s *search) planCulprits(c Change) {
	whole := s.attempt(c)
	if !whole.Failed {
		return
	}
	var guilty []*Field
	for _, culprit := range s.isolate(whole) {
		if culprit.Failed {
			guilty = append(guilty, culprit.Fields...)
		}
	}
	if len(guilty) > 0 {
		s.plan(c.only(guilty))
	}
}
