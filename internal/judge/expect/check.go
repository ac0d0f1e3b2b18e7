// Package expect checks expectations and never rules against objects.
package expect

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Absent is what a [Miss] has for an object that is not there.
const Absent = "absent"

// Miss says how an expectation is not met, or how a never rule is broken.
type Miss struct {
	// Expectation may spell out a Secret's value: show only its String.
	Expectation scenario.Expectation
	// Object is the offending or missing object. A document has the kind External.
	Object object.Key
	// Field is the path of what differs. It is empty for existence and for CEL.
	Field string
	// Want and Got are whole, so that they can be masked. They never hold a Secret's own data.
	Want, Got string
	// Stale says that the condition is there, but tells of an earlier generation.
	Stale bool
}

// Check returns nil if the expectation is true of the objects, and otherwise the first miss in key order.
func Check(e scenario.Expectation, objects []*unstructured.Unstructured) *Miss {
	if e.Object == nil {
		return &Miss{Expectation: e, Want: "an expectation that selects objects", Got: "one that does not"}
	}
	var selected []candidate
	for _, obj := range objects {
		if e.Object.Matches(obj) {
			selected = append(selected, candidateOf(obj))
		}
	}
	slices.SortFunc(selected, func(a, b candidate) int { return a.key.Compare(b.key) })
	return check(checker{Expectation: e, objects: lazyViews(objects)}, selected, wantedKey(*e.Object))
}

// CheckDocument is Check for the decoded JSON answer of an external system.
func CheckDocument(e scenario.Expectation, document any, found bool) *Miss {
	key := object.Key{Kind: "External"}
	if e.External != nil {
		key.Name = e.External.Name
	}
	var selected []candidate
	if found {
		selected = []candidate{{key: key, content: document}}
	}
	return check(checker{Expectation: e, objects: lazyViews(nil)}, selected, key)
}

func check(c checker, selected []candidate, wanted object.Key) *Miss {
	switch {
	case c.Absent:
		return checkAbsent(c, selected)
	case c.Count != nil && *c.Count != len(selected):
		return c.miss(wanted, difference{want: fmt.Sprintf("exactly %d", *c.Count), got: fmt.Sprint(len(selected))})
	case c.Count == nil && len(selected) == 0:
		return c.miss(wanted, difference{want: "present", got: Absent})
	}
	for _, s := range selected {
		if d := c.compare(s); d != nil {
			return c.miss(s.key, *d)
		}
	}
	return nil
}

func checkAbsent(c checker, selected []candidate) *Miss {
	for _, s := range selected {
		switch d := c.compare(s); {
		case d == nil:
			return c.miss(s.key, c.forbidden(s))
		case d.undecided:
			return c.miss(s.key, *d)
		}
	}
	return nil
}

// wantedKey names what a reference looks for, when no object can be named.
func wantedKey(ref scenario.Ref) object.Key {
	kind := schema.ParseGroupKind(ref.Kind)
	if kind.Group == "" {
		kind.Group = schema.FromAPIVersionAndKind(ref.APIVersion, "").Group
	}
	return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: ref.Namespace, Name: ref.Name}
}
