// Package state compares the end states of runs. It is pure.
package state

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// State is the objects of a cluster at one moment.
type State struct {
	Objects map[object.Key]*unstructured.Unstructured
	Origin  Origin
}

// Origin is what a run knows of where the values in its objects come from.
type Origin struct {
	// InputTimes are the timestamps in the user's own objects. Any other is taken for a reading of the clock.
	InputTimes []string
	// FirstRevision and LastRevision bound the resourceVersions of the run.
	FirstRevision, LastRevision uint64
	// OlderRevisions are those of the objects that the run found in place.
	OlderRevisions []string
}

// Of returns the state that the objects make up, but for Leases, Events, and what a cluster makes of workloads.
func Of(objects []*unstructured.Unstructured, origin Origin) State {
	s := State{Objects: make(map[object.Key]*unstructured.Unstructured, len(objects)), Origin: origin}
	for _, obj := range objects {
		if key := object.KeyOf(obj); !key.IsBookkeeping() {
			s.Objects[key] = withoutClustersPart(key, obj)
		}
	}
	return s
}

// Keys returns the keys of the objects, in order.
func (s State) Keys() []object.Key {
	return slices.SortedFunc(maps.Keys(s.Objects), object.Key.Compare)
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d( [A-Z]{3,4})?( m=\+[\d.]+)?)?`)

// TimesIn returns the timestamps written anywhere in a JSON value.
func TimesIn(value any) []string {
	text, _ := json.Marshal(value)
	return timestamp.FindAllString(string(text), -1)
}

// Mentions reports whether the content of obj, its own name aside, holds the given name.
func Mentions(obj *unstructured.Unstructured, name string) bool {
	if obj == nil || name == "" {
		return false
	}
	for _, value := range flatten(obj, func(text string) string { return text }) {
		if value == name || strings.HasSuffix(value, "/"+name) {
			return true
		}
	}
	return false
}

func (o Origin) isRevision(text string) bool {
	n, err := strconv.ParseUint(text, 10, 64)
	return err == nil && o.FirstRevision <= n && n <= o.LastRevision || slices.Contains(o.OlderRevisions, text)
}
