package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// BeginCommand announces a writer that passes no tap. end syncs, and returns once the CRDs that it installed can be used.
func (w *Writer) BeginCommand() (end func(context.Context) error) {
	before := w.Mirror.OfKind(catalog.CRDKind)
	return func(ctx context.Context) error {
		w.Mirror.Wrote(object.Key{}, 0)
		w.Mirror.Wrote(catalog.CRDKey(""), 0)
		if err := w.Mirror.Sync(ctx); err != nil {
			return err
		}
		var added []*unstructured.Unstructured
		for key, crd := range w.Mirror.OfKind(catalog.CRDKind) {
			if old := before[key]; (old == nil || old.GetUID() != crd.GetUID()) && w.Mirror.IsRunsCRD(crd) {
				added = append(added, crd)
			}
		}
		err := api.ForEach(ctx, added, func(ctx context.Context, crd *unstructured.Unstructured) error {
			return w.awaitEditedCRD(ctx, crd.GetName())
		})
		if err != nil || !w.Site.Full {
			return err
		}
		return w.awaitCollector(ctx, added)
	}
}
