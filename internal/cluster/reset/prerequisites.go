package reset

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// prerequisites are what a run placed first. Reset leaves them while nothing has touched them, since the next run is likely to want the same.
type prerequisites struct {
	given, stored []*unstructured.Unstructured
}

// KeepPrerequisites says that applying given has made all that the cluster now holds.
// It is kept only on a bare server, and only if it changed no start-up object.
func (c *Cleaner) KeepPrerequisites(given []*unstructured.Unstructured) {
	stored := c.Mirror.Snapshot()
	wasThere := func(obj *unstructured.Unstructured) bool { return c.Mirror.Original(object.KeyOf(obj)) != nil }
	if c.Site.IsBare() && !slices.ContainsFunc(stored, wasThere) {
		c.prerequisites.Store(&prerequisites{given, stored})
	}
}

// ReusePrerequisites returns the objects that are left from an earlier run that began
// with the same given. If it returns none, the cluster holds none.
func (c *Cleaner) ReusePrerequisites(ctx context.Context, given []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	kept := c.prerequisites.Load()
	if kept == nil {
		return nil, nil
	}
	if reflect.DeepEqual(kept.given, given) && c.isIntact(kept) {
		return kept.stored, nil
	}
	c.prerequisites.Store(nil)
	return nil, c.Reset(ctx)
}

func (c *Cleaner) isIntact(kept *prerequisites) bool {
	return !slices.ContainsFunc(kept.stored, func(obj *unstructured.Unstructured) bool { return c.Mirror.Get(object.KeyOf(obj)) != obj })
}

// spared returns the prerequisites: all or none, because one object may live in another.
func (c *Cleaner) spared() []*unstructured.Unstructured {
	if kept := c.prerequisites.Load(); kept != nil && c.isIntact(kept) {
		return kept.stored
	}
	return nil
}

// dirty returns what Reset has yet to remove or restore.
func (c *Cleaner) dirty() []*unstructured.Unstructured {
	spared := c.spared()
	return slices.DeleteFunc(c.Mirror.Remains(), func(obj *unstructured.Unstructured) bool { return slices.Contains(spared, obj) })
}
