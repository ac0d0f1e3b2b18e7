package cluster

import (
	"cmp"
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/reconverge/reconverge/internal/model/object"
)

// AllowUnknownFields says whether Apply and Patch let the server drop unknown fields. After Reset they are an error again.
func (c *Cluster) AllowUnknownFields(allow bool) { c.lenient.Store(allow) }

func (c *Cluster) fieldValidation() string {
	if c.lenient.Load() {
		return metav1.FieldValidationIgnore
	}
	return metav1.FieldValidationStrict
}

// Patch patches an object or, unless subresource is empty, that part of it.
func (c *Cluster) Patch(ctx context.Context, key object.Key, patchType types.PatchType, data []byte, subresource string) error {
	options := metav1.PatchOptions{FieldManager: userAgent, FieldValidation: c.fieldValidation()}
	if _, err := c.permit(ctx, key); err != nil {
		return err
	}
	if err := c.patch(ctx, key, patchType, data, options, subresource); err != nil {
		return err
	}
	if key.GroupKind() == crdKind {
		return c.awaitEditedCRD(ctx, key.Name)
	}
	return nil
}

// Delete asks for an object's deletion, by default in the background. It does
// not wait for finalizers. A Pod gets a grace period only where a kubelet is there to end it.
func (c *Cluster) Delete(ctx context.Context, key object.Key, propagation metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(cmp.Or(propagation, metav1.DeletePropagationBackground))}
	uid, err := c.permit(ctx, key)
	if err != nil {
		return err
	}
	if uid != nil {
		options.Preconditions = &metav1.Preconditions{UID: uid}
	}
	if key.GroupKind() == crdKind {
		return c.deleteCRD(ctx, crdKey(key.Name), options)
	}
	return c.delete(ctx, key, options)
}

// awaitEditedCRD is awaitCRD, unless the edit was to a CRD on its way out.
func (c *Cluster) awaitEditedCRD(ctx context.Context, name string) error {
	if err := c.Sync(ctx); err != nil {
		return err
	}
	if crd := c.mirror.get(crdKey(name)); crd == nil || isTerminating(crd) {
		return nil
	}
	return c.awaitCRD(ctx, name)
}

func (c *Cluster) delete(ctx context.Context, key object.Key, options metav1.DeleteOptions) error {
	client, err := c.clientFor(key)
	if err != nil {
		return err
	}
	if key.GroupKind() == podKind && !c.site.Full {
		options.GracePeriodSeconds = new(int64(0))
	}
	defer c.Wrote(key, 0)
	return client.Delete(ctx, key.Name, options)
}

// deleteExactly deletes obj, and no later object of the same name.
func (c *Cluster) deleteExactly(ctx context.Context, obj *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	return c.delete(ctx, object.KeyOf(obj), metav1.DeleteOptions{
		PropagationPolicy: &propagation,
		Preconditions:     metav1.NewUIDPreconditions(string(obj.GetUID())),
	})
}

// deleteNow is deleteExactly with no grace period. On a bare server the object must have no finalizers.
func (c *Cluster) deleteNow(ctx context.Context, obj *unstructured.Unstructured, propagation metav1.DeletionPropagation) error {
	key, options := object.KeyOf(obj), metav1.DeleteOptions{
		PropagationPolicy:  &propagation,
		Preconditions:      metav1.NewUIDPreconditions(string(obj.GetUID())),
		GracePeriodSeconds: new(int64(0)),
	}
	client, err := c.clientFor(key)
	if kind := key.GroupKind(); err != nil || !c.site.isBare() || kind == namespaceKind || kind == crdKind {
		return c.delete(ctx, key, options)
	}
	if err := client.Delete(ctx, key.Name, options); err != nil {
		return c.noteResult(key, nil, err)
	}
	// Nothing can hold it back, so Sync need not ask the server what became of it.
	c.writes.add(key.GroupKind(), written{gone: []types.UID{obj.GetUID()}})
	return nil
}

func (c *Cluster) patch(ctx context.Context, key object.Key, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresource string) error {
	client, err := c.clientFor(key)
	if err != nil {
		return err
	}
	var subresources []string
	if subresource != "" {
		subresources = []string{subresource}
	}
	result, err := client.Patch(ctx, key.Name, patchType, data, options, subresources...)
	return c.noteResult(key, result, err)
}

// amend merges fields into obj, and conflicts if obj is not the latest version.
func (c *Cluster) amend(ctx context.Context, obj *unstructured.Unstructured, fields map[string]any, subresource string) error {
	patch := unstructured.Unstructured{Object: fields}
	patch.SetResourceVersion(obj.GetResourceVersion())
	data, err := json.Marshal(patch.Object)
	if err != nil {
		return err
	}
	return c.patch(ctx, object.KeyOf(obj), types.MergePatchType, data, metav1.PatchOptions{}, subresource)
}

func (c *Cluster) setMetadata(ctx context.Context, obj *unstructured.Unstructured, name string, value any) error {
	return c.amend(ctx, obj, map[string]any{"metadata": map[string]any{name: value}}, "")
}

// noteResult tells Sync of a write and returns its error. A write that failed
// may have happened all the same, or have met a version that the mirror lacks.
func (c *Cluster) noteResult(key object.Key, result *unstructured.Unstructured, err error) error {
	if err != nil {
		c.Wrote(key, 0)
	} else {
		c.Wrote(key, revisionOf(result))
	}
	return err
}

func (c *Cluster) clientFor(key object.Key) (dynamic.ResourceInterface, error) {
	r, err := c.kinds.get(key.GroupKind())
	if err != nil {
		return nil, err
	}
	return c.dynamic.Resource(r.GroupVersionResource).Namespace(r.namespace(key.Namespace)), nil
}

// namespace returns where an object goes that names the given one.
func (r Resource) namespace(given string) string {
	if !r.Namespaced {
		return ""
	}
	return cmp.Or(given, metav1.NamespaceDefault)
}
