package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// contentFinalizer, in a namespace's spec, stands for the namespace's content.
const contentFinalizer = "kubernetes"

// contentChore deletes an object whose namespace is terminating.
func (c *Cluster) contentChore(obj *unstructured.Unstructured) chore {
	namespace := c.mirror.get(object.Key{Kind: namespaceKind.Kind, Name: obj.GetNamespace()})
	if namespace == nil || !isTerminating(namespace) {
		return nil
	}
	return func(ctx context.Context) error { return c.deleteExactly(ctx, obj, metav1.DeletePropagationBackground) }
}

// namespaceChore lets a terminating namespace go once it is empty.
func (c *Cluster) namespaceChore(namespace *unstructured.Unstructured, all []*unstructured.Unstructured) chore {
	finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
	i := slices.Index(finalizers, contentFinalizer)
	if i < 0 || slices.ContainsFunc(all, func(obj *unstructured.Unstructured) bool { return obj.GetNamespace() == namespace.GetName() }) {
		return nil
	}
	return func(ctx context.Context) error {
		if err := c.deleteEvents(ctx, namespace.GetName()); err != nil {
			return err
		}
		return c.finalizeNamespace(ctx, namespace, slices.Delete(finalizers, i, i+1))
	}
}

// finalizeNamespace sets the finalizers in a namespace's spec.
func (c *Cluster) finalizeNamespace(ctx context.Context, namespace *unstructured.Unstructured, finalizers []string) error {
	namespace = namespace.DeepCopy()
	if err := unstructured.SetNestedStringSlice(namespace.Object, finalizers, "spec", "finalizers"); err != nil {
		return err
	}
	result, err := c.dynamic.Resource(namespaceResource).Update(ctx, namespace, metav1.UpdateOptions{}, "finalize")
	return c.noteResult(object.KeyOf(namespace), result, err)
}

func (c *Cluster) deleteEvents(ctx context.Context, namespace string) error {
	return c.metadata.Resource(eventResource).Namespace(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

func (c *Cluster) ensureNamespace(ctx context.Context, name string) error {
	key := object.Key{Kind: namespaceKind.Kind, Name: name}
	if name == "" || c.mirror.get(key) != nil {
		return nil
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(namespaceKind.WithVersion("v1"))
	namespace.SetName(name)
	if _, err := c.create(ctx, c.dynamic.Resource(namespaceResource), namespace, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return c.Sync(ctx) // As in Apply.
}

// awaitDefaultAccount gives the controller manager a moment in a new namespace, where admission refuses Pods until it has been.
func (c *Cluster) awaitDefaultAccount(ctx context.Context, namespace string) {
	ctx, cancel := context.WithTimeout(ctx, controllerPatience)
	defer cancel()
	account := object.Key{Kind: "ServiceAccount", Namespace: namespace, Name: "default"}
	_ = c.mirror.await(ctx, func() bool { return c.mirror.get(account) != nil }) // If it matters, the server will say so.
}
