package expect

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/celexpr"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FirstBreach replays a history from an empty cluster, and returns the first
// never rule to be broken and the revision that broke it, or nil. A stale
// condition still matches, and an error in CEL is no breach.
func FirstBreach(rules []scenario.Expectation, history []object.Change) (*Miss, uint64) {
	history = slices.Clone(history)
	slices.SortStableFunc(history, func(a, b object.Change) int { return cmp.Compare(a.Revision, b.Revision) })
	cluster := map[object.Key]*unstructured.Unstructured{}
	for len(history) > 0 {
		revision := history[0].Revision
		var changed []*unstructured.Unstructured
		for ; len(history) > 0 && history[0].Revision == revision; history = history[1:] {
			if change := history[0]; change.New == nil {
				delete(cluster, change.Key())
			} else {
				cluster[change.Key()] = change.New
				changed = append(changed, change.New)
			}
		}
		if miss := breach(rules, changed, cluster); miss != nil {
			return miss, revision
		}
	}
	return nil, 0
}

func breach(rules []scenario.Expectation, changed []*unstructured.Unstructured, cluster map[object.Key]*unstructured.Unstructured) *Miss {
	all := sync.OnceValue(func() (sorted []*unstructured.Unstructured) {
		for _, key := range slices.SortedFunc(maps.Keys(cluster), object.Key.Compare) {
			sorted = append(sorted, cluster[key])
		}
		return sorted
	})
	views := sync.OnceValue(func() []any { return lazyViews(all())() })
	for _, e := range rules {
		if e.Object == nil {
			continue
		}
		suspects := changed
		if usesObjects(e) {
			suspects = all()
		}
		c := checker{Expectation: e, objects: views, staleMatches: true}
		for _, obj := range suspects {
			if !e.Object.Matches(obj) {
				continue
			}
			if s := candidateOf(obj); c.compare(s) == nil {
				return c.miss(s.key, c.forbidden(s))
			}
		}
	}
	return nil
}

func usesObjects(e scenario.Expectation) bool {
	if e.CEL == "" {
		return false
	}
	program, err := celexpr.Compile(e.CEL)
	return err == nil && program.UsesObjects
}
