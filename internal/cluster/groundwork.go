package cluster

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// groundwork is what a run placed first. Reset leaves it while nothing has touched it, since the next run is likely to want the same.
type groundwork struct {
	given, stored []*unstructured.Unstructured
}

// KeepGroundwork says that applying given has made all that the cluster now holds.
// It is kept only on a bare server, and only if it changed no start-up object.
func (c *Cluster) KeepGroundwork(given []*unstructured.Unstructured) {
	stored := c.mirror.snapshot()
	wasThere := func(obj *unstructured.Unstructured) bool { return c.mirror.original(object.KeyOf(obj)) != nil }
	if c.site.isBare() && !slices.ContainsFunc(stored, wasThere) {
		c.groundwork.Store(&groundwork{given, stored})
	}
}

// ReuseGroundwork returns the objects that are left from an earlier run that began
// with the same given. If it returns none, the cluster holds none.
func (c *Cluster) ReuseGroundwork(ctx context.Context, given []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	kept := c.groundwork.Load()
	if kept == nil {
		return nil, nil
	}
	if reflect.DeepEqual(kept.given, given) && c.isIntact(kept) {
		return kept.stored, nil
	}
	c.groundwork.Store(nil)
	return nil, c.Reset(ctx)
}

func (c *Cluster) isIntact(kept *groundwork) bool {
	return !slices.ContainsFunc(kept.stored, func(obj *unstructured.Unstructured) bool { return c.mirror.get(object.KeyOf(obj)) != obj })
}

// spared returns the groundwork: all of it or none, because one object may live in another.
func (c *Cluster) spared() []*unstructured.Unstructured {
	if kept := c.groundwork.Load(); kept != nil && c.isIntact(kept) {
		return kept.stored
	}
	return nil
}

// litter returns what Reset has yet to remove or restore.
func (c *Cluster) litter() []*unstructured.Unstructured {
	spared := c.spared()
	return slices.DeleteFunc(c.mirror.remains(), func(obj *unstructured.Unstructured) bool { return slices.Contains(spared, obj) })
}
