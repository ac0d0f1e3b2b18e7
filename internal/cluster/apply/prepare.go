package apply

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// prepare returns a copy of an object with what a manifest cannot know filled in.
func (w *Writer) prepare(ctx context.Context, r catalog.Resource, given *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// Of a Service with such a name the server says only, after a long while, that the request timed out.
	if faults := rest.IsValidPathSegmentName(given.GetName()); len(faults) > 0 {
		return nil, apierrors.NewBadRequest("the name " + faults[0])
	}
	// Unlike DeepCopy, a trip through JSON takes any Go number or slice.
	data, err := given.MarshalJSON()
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	status := obj.Object["status"]
	obj.Object = object.Content(obj)
	obj.SetNamespace(r.Namespace(obj.GetNamespace()))

	// Generated manifests carry empty status blocks, and a CRD's is the server's to write.
	if block, isMap := status.(map[string]any); status != nil && (!isMap || len(block) > 0) && r.GroupKind() != catalog.CRDKind {
		obj.Object["status"] = status
		if err := w.stampStatus(ctx, r, obj); err != nil {
			return nil, err
		}
	}
	if r.GroupKind() == catalog.SecretKind {
		foldStringData(obj)
	}
	return obj, w.fillOwnerUIDs(ctx, obj)
}

func (w *Writer) stampStatus(ctx context.Context, r catalog.Resource, obj *unstructured.Unstructured) error {
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	var current any
	var schema map[string]any
	if stored := w.Mirror.Get(object.KeyOf(obj)); stored != nil {
		current = stored.Object["status"]
	}
	if crd := w.Mirror.CRDOf(r.GroupKind()); crd != nil {
		schema = object.Field[map[string]any](crd.Version(r.Version), "schema", "openAPIV3Schema", "properties", "status")
	}
	stampConditions(obj.Object["status"], current, schema, w.Now().UTC().Format(time.RFC3339))
	return nil
}

// stampConditions gives conditions at any depth a lastTransitionTime, unless
// their schema has none. One whose status stays as it is keeps its time.
func stampConditions(value, current any, schema map[string]any, now string) {
	const name = "lastTransitionTime"
	switch value := value.(type) {
	case []any:
		currentItems, _ := current.([]any)
		for i, item := range value {
			var currentItem any
			if i < len(currentItems) {
				currentItem = currentItems[i]
			}
			stampConditions(item, currentItem, object.Field[map[string]any](schema, "items"), now)
		}
	case map[string]any:
		currentFields, _ := current.(map[string]any)
		for key, child := range value {
			stampConditions(child, currentFields[key], object.Field[map[string]any](schema, "properties", key), now)
		}
		if known := object.Field[map[string]any](schema, "properties", "conditions", "items", "properties"); known != nil && known[name] == nil {
			return
		}
		for _, condition := range object.Items(value, "conditions") {
			if condition[name] != nil {
				continue
			}
			condition[name] = now
			old := object.Find(object.Items(currentFields, "conditions"), "type", object.Field[string](condition, "type"))
			if old[name] != nil && object.Field[string](old, "status") == object.Field[string](condition, "status") {
				condition[name] = old[name]
			}
		}
	}
}

// foldStringData does the server's job early, so that a key which a later Apply omits goes away.
func foldStringData(secret *unstructured.Unstructured) {
	texts, found, err := unstructured.NestedStringMap(secret.Object, "stringData")
	if !found || err != nil {
		return // The server will say what is wrong.
	}
	for key, text := range texts {
		if unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) != nil {
			return
		}
	}
	delete(secret.Object, "stringData")
}

func (w *Writer) fillOwnerUIDs(ctx context.Context, obj *unstructured.Unstructured) error {
	for _, ref := range object.Items(obj.Object, "metadata", "ownerReferences") {
		if object.Field[string](ref, "uid") != "" {
			continue
		}
		key := object.OwnerKey(obj, object.Field[string](ref, "apiVersion"), object.Field[string](ref, "kind"), object.Field[string](ref, "name"))
		owner, err := w.Fetch(ctx, key)
		if err != nil {
			return fmt.Errorf("find the uid of owner %s: %w", key, err)
		}
		ref["uid"] = string(owner.GetUID())
	}
	return nil
}
