package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// BeginCommand announces a writer that passes no tap. end syncs, and returns once the CRDs that it installed can be used.
func (c *Cluster) BeginCommand() (end func(context.Context) error) {
	before := c.mirror.ofKind(crdKind)
	return func(ctx context.Context) error {
		c.Wrote(object.Key{}, 0)
		c.Wrote(crdKey(""), 0)
		if err := c.Sync(ctx); err != nil {
			return err
		}
		var added []*unstructured.Unstructured
		for key, crd := range c.mirror.ofKind(crdKind) {
			if old := before[key]; (old == nil || old.GetUID() != crd.GetUID()) && c.mirror.isRunsCRD(crd) {
				added = append(added, crd)
			}
		}
		err := forEach(ctx, added, func(ctx context.Context, crd *unstructured.Unstructured) error {
			return c.awaitEditedCRD(ctx, crd.GetName())
		})
		if err != nil || !c.site.Full {
			return err
		}
		return c.awaitCollector(ctx, added)
	}
}
