package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Apply creates an object, or updates it as kubectl apply would, and then
// writes its status block if it has one. It creates a missing namespace. The
// argument is left as it was.
func (c *Cluster) Apply(ctx context.Context, given *unstructured.Unstructured) error {
	r, err := c.resourceFor(ctx, given.GroupVersionKind())
	if err != nil {
		return err
	}
	obj, err := c.prepare(ctx, r, given)
	if err != nil {
		return err
	}
	if err := c.ensureNamespace(ctx, obj.GetNamespace()); err != nil {
		return err
	}
	if c.site.Full && r.groupKind() == podKind {
		c.awaitDefaultAccount(ctx, obj.GetNamespace())
	}
	if r.groupKind() == serviceKind {
		return c.applyService(ctx, r, obj)
	}
	if err := c.apply(ctx, r, obj); err != nil {
		return err
	}
	switch r.groupKind() {
	case crdKind:
		return c.awaitEditedCRD(ctx, obj.GetName())
	case namespaceKind:
		// Admission holds a create for 50 ms if its own watch has not yet shown the namespace.
		return c.Sync(ctx)
	}
	return nil
}

// resourceFor returns the resource in the version that an object is written in.
func (c *Cluster) resourceFor(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	r, err := c.kinds.get(gvk.GroupKind())
	if err != nil { // Someone else may have just defined it.
		c.Wrote(crdKey(""), 0)
		if err := c.Sync(ctx); err != nil {
			return r, err
		}
		r, err = c.kinds.get(gvk.GroupKind())
	}
	if err != nil || r.Version == gvk.Version {
		return r, err
	}
	document, err := c.getDiscovery(ctx, "application/json", apiPath(gvk.GroupVersion()))
	if err != nil {
		return r, err
	}
	resources := items(document, "resources")
	if find(resources, "name", r.Resource) == nil {
		return r, fmt.Errorf("%w %q in %s: the cluster serves it in %s", ErrUnknownKind, gvk.Kind, gvk.GroupVersion(), r.GroupVersion())
	}
	r.Version, r.HasStatus = gvk.Version, find(resources, "name", r.Resource+"/status") != nil
	return r, nil
}

func apiPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

func (c *Cluster) apply(ctx context.Context, r Resource, obj *unstructured.Unstructured) error {
	client := c.dynamic.Resource(r.GroupVersionResource).Namespace(obj.GetNamespace())
	body := func(obj *unstructured.Unstructured) map[string]any {
		if r.HasStatus {
			return content(obj)
		}
		return obj.Object
	}
	status := func(obj *unstructured.Unstructured) map[string]any {
		if obj.Object["status"] == nil {
			return map[string]any{}
		}
		return map[string]any{"status": obj.Object["status"]}
	}

	current, created, err := c.createOrGet(ctx, client, &unstructured.Unstructured{Object: body(obj)})
	if err != nil {
		return err
	}
	previous := c.lastApplied(current.GetUID())
	if !created {
		if _, err := c.permit(ctx, object.KeyOf(current)); errors.Is(err, ErrNotOurs) {
			return useAsItIs(obj, current, err)
		} else if err != nil {
			return err
		}
		if current, err = c.merge(ctx, client, current, body(previous), body(obj)); err != nil {
			return err
		}
	}
	if r.HasStatus && obj.Object["status"] != nil {
		if _, err = c.merge(ctx, client, current, status(previous), status(obj), "status"); err != nil {
			return fmt.Errorf("write the status: %w", err)
		}
	} else if r.HasStatus {
		obj.Object["status"] = previous.Object["status"] // It stays, and is still ours to replace.
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.applied[current.GetUID()] = obj
	return nil
}

func (c *Cluster) lastApplied(uid types.UID) *unstructured.Unstructured {
	c.mu.Lock()
	defer c.mu.Unlock()
	if previous := c.applied[uid]; previous != nil {
		return previous
	}
	return &unstructured.Unstructured{Object: map[string]any{}}
}

// createOrGet tries first what the mirror makes likely.
func (c *Cluster) createOrGet(ctx context.Context, client dynamic.ResourceInterface, obj *unstructured.Unstructured) (current *unstructured.Unstructured, created bool, err error) {
	key := object.KeyOf(obj)
	if c.mirror.get(key) != nil {
		if current, err = client.Get(ctx, key.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return current, false, err
		}
	}
	current, err = c.create(ctx, client, obj, metav1.CreateOptions{FieldValidation: c.fieldValidation()})
	if !apierrors.IsAlreadyExists(err) {
		return current, true, err
	}
	current, err = client.Get(ctx, key.Name, metav1.GetOptions{})
	return current, false, err
}

// merge sets the wanted fields of current, and removes those that only previous has.
func (c *Cluster) merge(ctx context.Context, client dynamic.ResourceInterface, current *unstructured.Unstructured, previous, wanted map[string]any, subresource ...string) (*unstructured.Unstructured, error) {
	patchType, patch, err := threeWayPatch(current.GroupVersionKind(), previous, wanted, current.Object)
	if err != nil {
		// The error would quote the object, which may be a Secret.
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s cannot be merged with its current version: check the types of its fields and the keys of its lists", object.KeyOf(current)))
	}
	options := metav1.PatchOptions{FieldValidation: c.fieldValidation()}
	result, err := client.Patch(ctx, current.GetName(), patchType, patch, options, subresource...)
	return result, c.noteResult(object.KeyOf(current), result, err)
}

func threeWayPatch(gvk schema.GroupVersionKind, previous, wanted, current map[string]any) (types.PatchType, []byte, error) {
	var documents [3][]byte
	for i, fields := range []map[string]any{previous, wanted, current} {
		var err error
		if documents[i], err = json.Marshal(fields); err != nil {
			return "", nil, err
		}
	}
	// Lists of built-in kinds merge by key. An unknown field fails that, and is left for the server to name.
	if typed, err := scheme.Scheme.New(gvk); err == nil {
		if meta, err := strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			if patch, err := strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], meta, true); err == nil {
				return types.StrategicMergePatchType, patch, nil
			}
		}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(documents[0], documents[1], documents[2])
	return types.MergePatchType, patch, err
}
