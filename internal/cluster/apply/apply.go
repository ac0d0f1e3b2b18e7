// Package apply makes the writes that steps ask for, and installs CRDs and a controller's manifests.
package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// accountPatience is how long the controller manager gets to make a namespace's default account.
const accountPatience = 20 * time.Second

// Writer makes the writes that steps ask for. It is safe for concurrent use.
type Writer struct {
	*api.Client
	lenient atomic.Bool

	mu sync.Mutex
	// applied is what Apply last sent for each object.
	applied   map[types.UID]*unstructured.Unstructured
	installed map[string]installedCRD
}

// New returns a writer that has applied nothing.
func New(through *api.Client) *Writer {
	return &Writer{Client: through, applied: map[types.UID]*unstructured.Unstructured{}, installed: map[string]installedCRD{}}
}

// Forget ends a run, of whose objects only the given ones stay.
func (w *Writer) Forget(kept []*unstructured.Unstructured) {
	w.AllowUnknownFields(false)
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.applied, func(uid types.UID, _ *unstructured.Unstructured) bool {
		return !slices.ContainsFunc(kept, func(obj *unstructured.Unstructured) bool { return obj.GetUID() == uid })
	})
}

// Apply creates an object, or updates it as kubectl apply would, and then
// writes its status block if it has one. It creates a missing namespace. The
// argument is left as it was.
func (w *Writer) Apply(ctx context.Context, given *unstructured.Unstructured) error {
	r, err := w.resourceFor(ctx, given.GroupVersionKind())
	if err != nil {
		return err
	}
	obj, err := w.prepare(ctx, r, given)
	if err != nil {
		return err
	}
	if err := w.ensureNamespace(ctx, obj.GetNamespace()); err != nil {
		return err
	}
	if (w.Site.Full || w.HasKubelet.Load()) && r.GroupKind() == catalog.PodKind {
		w.awaitDefaultAccount(ctx, obj.GetNamespace())
	}
	if r.GroupKind() == catalog.ServiceKind {
		return w.applyService(ctx, r, obj)
	}
	if err := w.apply(ctx, r, obj); err != nil {
		return err
	}
	switch r.GroupKind() {
	case catalog.CRDKind:
		return w.awaitEditedCRD(ctx, obj.GetName())
	case catalog.NamespaceKind:
		// Admission holds a create for 50 ms if its own watch has not yet shown the namespace.
		return w.Mirror.Sync(ctx)
	}
	return nil
}

// resourceFor returns the resource in the version that an object is written in.
func (w *Writer) resourceFor(ctx context.Context, gvk schema.GroupVersionKind) (catalog.Resource, error) {
	r, err := w.Kinds.Get(gvk.GroupKind())
	if err != nil { // Someone else may have just defined it.
		w.Mirror.Wrote(catalog.CRDKey(""), 0)
		if err := w.Mirror.Sync(ctx); err != nil {
			return r, err
		}
		r, err = w.Kinds.Get(gvk.GroupKind())
	}
	if err != nil || r.Version == gvk.Version {
		return r, err
	}
	document, err := w.getDiscovery(ctx, "application/json", apiPath(gvk.GroupVersion()))
	if err != nil {
		return r, err
	}
	resources := object.Items(document, "resources")
	if object.Find(resources, "name", r.Resource) == nil {
		return r, fmt.Errorf("%w %q in %s: the cluster serves it in %s", catalog.ErrUnknownKind, gvk.Kind, gvk.GroupVersion(), r.GroupVersion())
	}
	r.Version, r.HasStatus = gvk.Version, object.Find(resources, "name", r.Resource+"/status") != nil
	return r, nil
}

func apiPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}

func (w *Writer) apply(ctx context.Context, r catalog.Resource, obj *unstructured.Unstructured) error {
	client := w.Dynamic.Resource(r.GroupVersionResource).Namespace(obj.GetNamespace())
	body := func(obj *unstructured.Unstructured) map[string]any {
		if r.HasStatus {
			return object.Content(obj)
		}
		return obj.Object
	}
	status := func(obj *unstructured.Unstructured) map[string]any {
		if obj.Object["status"] == nil {
			return map[string]any{}
		}
		return map[string]any{"status": obj.Object["status"]}
	}

	current, created, err := w.createOrGet(ctx, client, &unstructured.Unstructured{Object: body(obj)})
	if err != nil {
		return err
	}
	previous := w.lastApplied(current.GetUID())
	if !created {
		if _, err := w.permit(ctx, object.KeyOf(current)); errors.Is(err, ErrNotOurs) {
			return useAsItIs(obj, current, err)
		} else if err != nil {
			return err
		}
		if current, err = w.merge(ctx, client, current, body(previous), body(withMapsOf(previous, obj))); err != nil {
			return err
		}
	}
	if r.HasStatus && obj.Object["status"] != nil {
		if _, err = w.merge(ctx, client, current, status(previous), status(obj), "status"); err != nil {
			return fmt.Errorf("write the status: %w", err)
		}
	} else if r.HasStatus {
		obj.Object["status"] = previous.Object["status"] // It stays, and is still ours to replace.
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.applied[current.GetUID()] = obj
	return nil
}

// withMapsOf gives obj empty labels and annotations where it has dropped the previous version's. Otherwise the patch would take the controller's too.
func withMapsOf(previous, obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	if len(previous.GetLabels()) > 0 && len(obj.GetLabels()) == 0 {
		obj.SetLabels(map[string]string{})
	}
	if len(previous.GetAnnotations()) > 0 && len(obj.GetAnnotations()) == 0 {
		obj.SetAnnotations(map[string]string{})
	}
	return obj
}

func (w *Writer) lastApplied(uid types.UID) *unstructured.Unstructured {
	w.mu.Lock()
	defer w.mu.Unlock()
	if previous := w.applied[uid]; previous != nil {
		return previous
	}
	return &unstructured.Unstructured{Object: map[string]any{}}
}

// createOrGet tries first what the mirror makes likely.
func (w *Writer) createOrGet(ctx context.Context, client dynamic.ResourceInterface, obj *unstructured.Unstructured) (current *unstructured.Unstructured, created bool, err error) {
	key := object.KeyOf(obj)
	if w.Mirror.Get(key) != nil {
		if current, err = client.Get(ctx, key.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return current, false, err
		}
	}
	current, err = w.Create(ctx, client, obj, metav1.CreateOptions{FieldValidation: w.fieldValidation()})
	if !apierrors.IsAlreadyExists(err) {
		return current, true, err
	}
	current, err = client.Get(ctx, key.Name, metav1.GetOptions{})
	return current, false, err
}

// merge sets the wanted fields of current, and removes those that only previous has.
func (w *Writer) merge(ctx context.Context, client dynamic.ResourceInterface, current *unstructured.Unstructured, previous, wanted map[string]any, subresource ...string) (*unstructured.Unstructured, error) {
	patchType, patch, err := threeWayPatch(current.GroupVersionKind(), previous, wanted, current.Object)
	if err != nil {
		// The error would quote the object, which may be a Secret.
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s cannot be merged with its current version: check the types of its fields and the keys of its lists", object.KeyOf(current)))
	}
	options := metav1.PatchOptions{FieldValidation: w.fieldValidation()}
	result, err := client.Patch(ctx, current.GetName(), patchType, patch, options, subresource...)
	return result, w.NoteResult(object.KeyOf(current), result, err)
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

func (w *Writer) ensureNamespace(ctx context.Context, name string) error {
	key := object.Key{Kind: catalog.NamespaceKind.Kind, Name: name}
	if name == "" || w.Mirror.Get(key) != nil {
		return nil
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(catalog.NamespaceKind.WithVersion("v1"))
	namespace.SetName(name)
	if _, err := w.Create(ctx, w.Dynamic.Resource(catalog.NamespaceResource), namespace, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return w.Mirror.Sync(ctx) // As in Apply.
}

// awaitDefaultAccount gives the controller manager a moment in a new namespace, where admission refuses Pods until it has been.
func (w *Writer) awaitDefaultAccount(ctx context.Context, namespace string) {
	ctx, cancel := context.WithTimeout(ctx, accountPatience)
	defer cancel()
	account := object.Key{Kind: "ServiceAccount", Namespace: namespace, Name: "default"}
	_ = w.Mirror.Await(ctx, func() bool { return w.Mirror.Get(account) != nil }) // If it matters, the server will say so.
}
