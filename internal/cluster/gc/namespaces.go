package gc

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// contentWrite deletes an object whose namespace is terminating. All else waits until its Pods have gone.
func (c *Collector) contentWrite(obj *unstructured.Unstructured) write {
	namespace := c.Mirror.Get(object.Key{Kind: catalog.NamespaceKind.Kind, Name: obj.GetNamespace()})
	if namespace == nil || !object.IsTerminating(namespace) {
		return nil
	}
	if !object.KeyOf(obj).IsCore("Pod") {
		for pod := range c.Mirror.OfKind(catalog.PodKind) {
			if pod.Namespace == obj.GetNamespace() {
				return nil
			}
		}
	}
	return func(ctx context.Context) error { return c.DeleteExactly(ctx, obj, metav1.DeletePropagationBackground) }
}

// namespaceWrite lets a terminating namespace go once it is empty.
func (c *Collector) namespaceWrite(namespace *unstructured.Unstructured, all []*unstructured.Unstructured) write {
	finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
	i := slices.Index(finalizers, api.ContentFinalizer)
	if i < 0 || slices.ContainsFunc(all, func(obj *unstructured.Unstructured) bool { return obj.GetNamespace() == namespace.GetName() }) {
		return nil
	}
	return func(ctx context.Context) error {
		if err := c.DeleteEvents(ctx, namespace.GetName()); err != nil {
			return err
		}
		return c.FinalizeNamespace(ctx, namespace, slices.Delete(finalizers, i, i+1))
	}
}
