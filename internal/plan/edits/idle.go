package edits

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
)

// maxIdleTries bounds the fresh creates that are spent on telling which fields do nothing.
const maxIdleTries = 14

// idle returns fields whose values in a version are shown to change nothing. Those that left a mark on a child are not even tried.
func (s *search) idle(set Change) (idle []*Field) {
	if object.KeyOf(s.Object).IsWorkload() {
		return nil // Its fields are meant for Kubernetes.
	}
	all := set.After()
	created := s.lab.Create(all)
	if created.Fitness != Fit {
		return nil
	}
	quiet := without(set.Fields, slices.Concat(s.faulty, s.suspects(set, created.Texts())))
	// Labels and annotations need have no effect, and neither need a reference to a copy of the same object.
	quiet = slices.DeleteFunc(quiet, func(f *Field) bool { return f.Path[0] == "metadata" || f.dangling != nil })
	tries := 0
	for level := [][]*Field{quiet}; len(quiet) > 0 && len(level) > 0 && tries+len(level) <= maxIdleTries && !s.lab.HasEnded(); {
		var next [][]*Field
		tries += len(level)
		for i, alike := range atOnce(level, func(part []*Field) bool { return s.lab.Alike(all, all.with(s.otherValues(part), part)) }) {
			if alike {
				idle = append(idle, level[i]...)
			} else if len(level[i]) > 1 {
				next = append(next, halves(level[i])...)
			}
		}
		level = next
	}
	return s.among(Version{}.with(all, idle))
}

// otherValues has the second value of each field, and leaves one that has none as it is in the sample.
func (s *search) otherValues(fields []*Field) Version {
	other := Version{}
	for _, f := range fields {
		if value := get(s.values[f], Path{1}); value != nil {
			other[f] = value
		}
	}
	return other
}
