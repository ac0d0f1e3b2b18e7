package api

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Purge deletes an object whatever its finalizers.
func (c *Client) Purge(ctx context.Context, obj *unstructured.Unstructured) (err error) {
	key := object.KeyOf(obj)
	if len(obj.GetFinalizers()) > 0 {
		err = c.Patch(ctx, key, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}, "")
	}
	if err == nil {
		err = c.DeleteNow(ctx, obj, metav1.DeletePropagationBackground)
	}
	if err == nil && key.GroupKind() == catalog.NamespaceKind {
		bare := &unstructured.Unstructured{Object: object.Content(obj)}
		bare.SetFinalizers(nil)
		err = c.FinalizeNamespace(ctx, bare, nil)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("remove %s: %w", key, err)
	}
	return nil
}

// FinalizeNamespace sets the finalizers in a namespace's spec.
func (c *Client) FinalizeNamespace(ctx context.Context, namespace *unstructured.Unstructured, finalizers []string) error {
	namespace = namespace.DeepCopy()
	if err := unstructured.SetNestedStringSlice(namespace.Object, finalizers, "spec", "finalizers"); err != nil {
		return err
	}
	result, err := c.Dynamic.Resource(catalog.NamespaceResource).Update(ctx, namespace, metav1.UpdateOptions{}, "finalize")
	return c.NoteResult(object.KeyOf(namespace), result, err)
}

func (c *Client) DeleteEvents(ctx context.Context, namespace string) error {
	return c.Metadata.Resource(catalog.EventResource).Namespace(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

// Ownerless returns the objects that no other among them owns: deleting one of the rest would only have it made again.
func Ownerless(all []*unstructured.Unstructured) []*unstructured.Unstructured {
	active := map[types.UID]bool{}
	for _, obj := range all {
		active[obj.GetUID()] = !object.IsTerminating(obj)
	}
	return slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool {
		return slices.ContainsFunc(object.OwnerUIDs(obj), func(uid types.UID) bool { return active[uid] })
	})
}

// contentFinalizer, in a namespace's spec, stands for the namespace's content.
const ContentFinalizer = "kubernetes"
