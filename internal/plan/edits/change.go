package edits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Version is the sample with some fields set to other values. nil removes one, and leaves the blocks around it.
type Version map[*Field]any

// with returns the version in which the given fields are as in other.
func (v Version) with(other Version, fields []*Field) Version {
	next := Version{}
	maps.Copy(next, v)
	for _, f := range fields {
		if value, isSet := other[f]; isSet {
			next[f] = value
		} else {
			delete(next, f)
		}
	}
	return next
}

// Build returns a version of the sample as an object.
func (s *Sample) Build(v Version) *unstructured.Unstructured {
	obj := s.Object.DeepCopy()
	// Blocks come last, so that no field brings back one that is removed.
	fields := slices.SortedFunc(maps.Keys(v), func(a, b *Field) int {
		return cmp.Or(cmp.Compare(a.role/block, b.role/block), cmp.Compare(len(b.Path), len(a.Path)))
	})
	for _, f := range fields {
		for _, sibling := range f.siblings {
			if get(obj.Object, sibling.path) == nil {
				put(obj.Object, sibling.path, sibling.value)
			}
		}
	}
	for _, f := range fields {
		put(obj.Object, f.Path, v[f])
	}
	return obj
}

// Change takes some fields from one version to another. All else stays as it is in the first.
type Change struct {
	from, to Version
	Fields   []*Field
	// how says what becomes of the fields, as in "removed".
	how string
	// Back says that the first version is then applied again.
	Back bool
	// Leads says that it goes before the rest of the plan.
	Leads bool
	// IsWhole says that it is planned as it is if its trial passes.
	IsWhole bool
}

// Before is the version that the change begins with.
func (c Change) Before() Version { return c.from }

// After is the version that it leads to.
func (c Change) After() Version { return c.from.with(c.to, c.Fields) }

// final is the version whose fresh create the end must equal.
func (c Change) final() Version {
	if c.Back {
		return c.from
	}
	return c.After()
}

func (c Change) only(fields []*Field) Change {
	c.Fields, c.IsWhole = fields, false
	return c
}

func (c Change) reversed(how string) Change {
	return Change{from: c.After(), to: c.from, Fields: c.Fields, how: how}
}

// Describe says what a change does, as in "spec.tier changed" or "12 fields removed".
func (s *Sample) Describe(c Change) string {
	if len(c.Fields) > 1 {
		return fmt.Sprintf("%d fields %s", len(c.Fields), c.how)
	}
	path, how := c.Fields[0].Path, c.how
	if !c.Back {
		how = object.HowChanged(get(s.Build(c.Before()).Object, path), get(s.Build(c.After()).Object, path))
	}
	return path.String() + " " + how
}

// Names lists the paths of fields.
func Names(fields []*Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Path.String())
	}
	return names
}

func without(fields, dropped []*Field) []*Field {
	gone := make(map[*Field]bool, len(dropped))
	for _, f := range dropped {
		gone[f] = true
	}
	return slices.DeleteFunc(slices.Clone(fields), func(f *Field) bool { return gone[f] })
}

// covers reports whether a path, as text, is another or lies within it.
func covers(outer, inner string) bool {
	rest, found := strings.CutPrefix(inner, outer)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
