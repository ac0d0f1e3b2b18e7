// Package state compares the end states of runs, and says what the evidence is that a difference is only noise. It is pure.
package state

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// State is the objects of a cluster at one moment.
type State struct {
	Objects map[object.Key]*unstructured.Unstructured
	Origin  Origin
	// originals are the objects as the server has them, with real workloads.
	originals []*unstructured.Unstructured
}

// Origin is what a run knows of where the values in its objects come from.
type Origin struct {
	// InputTimes are the values in the user's own objects that look like times. They are no readings of the clock.
	InputTimes []string
	// Began and Now bound what the controller's clock has shown.
	Began, Now time.Time
	// FirstRevision and LastRevision bound the resourceVersions of the run.
	FirstRevision, LastRevision uint64
	// OlderRevisions are those of the objects that the run found in place.
	OlderRevisions []string
	// Deleted are the last versions of the objects that are gone, whose UIDs may linger.
	Deleted []*unstructured.Unstructured
	// RealWorkloads says that Kubernetes' own controllers were at work.
	RealWorkloads bool
}

// Of returns the state that the objects make up, but for Leases, Events, and what a cluster makes of workloads.
func Of(objects []*unstructured.Unstructured, origin Origin) State {
	s := State{Objects: make(map[object.Key]*unstructured.Unstructured, len(objects)), Origin: origin}
	if origin.RealWorkloads {
		s.originals = objects
	}
	for _, obj := range objects {
		switch key := object.KeyOf(obj); {
		case key.IsBookkeeping(), origin.RealWorkloads && IsByproduct(obj):
		case origin.RealWorkloads:
			s.Objects[key] = withoutManagersPart(key, obj)
		default:
			s.Objects[key] = withoutClustersPart(key, obj)
		}
	}
	return s
}

// Keys returns the keys of the objects, in order.
func (s State) Keys() []object.Key {
	return slices.SortedFunc(maps.Keys(s.Objects), object.Key.Compare)
}

// Mentions reports whether the content of obj, its own name aside, holds the given name.
func Mentions(obj *unstructured.Unstructured, name string) bool {
	return mentionsAt(obj, name, func(string) bool { return true })
}

// RefersTo is [Mentions] for an object's spec. What a label selector holds is no name.
func RefersTo(obj *unstructured.Unstructured, name string) bool {
	return mentionsAt(obj, name, func(field string) bool {
		return strings.HasPrefix(field, "spec.") && !strings.Contains(field, ".matchLabels") && !strings.Contains(field, ".matchExpressions")
	})
}

func mentionsAt(obj *unstructured.Unstructured, name string, counts func(field string) bool) bool {
	if obj == nil || name == "" {
		return false
	}
	for field, v := range flatten(obj, verbatim) {
		if (v.raw == name || strings.HasSuffix(v.raw, "/"+name)) && counts(field) {
			return true
		}
	}
	return false
}
