package cluster

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// prepare returns a copy of an object with what a manifest cannot know filled in.
func (c *Cluster) prepare(ctx context.Context, r Resource, given *unstructured.Unstructured) (*unstructured.Unstructured, error) {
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
	obj.Object = content(obj)
	obj.SetNamespace(r.namespace(obj.GetNamespace()))

	// Generated manifests carry empty status blocks, and a CRD's is the server's to write.
	if block, isMap := status.(map[string]any); status != nil && (!isMap || len(block) > 0) && r.groupKind() != crdKind {
		obj.Object["status"] = status
		if err := c.stampStatus(ctx, r, obj); err != nil {
			return nil, err
		}
	}
	if r.groupKind() == secretKind {
		foldStringData(obj)
	}
	return obj, c.fillOwnerUIDs(ctx, obj)
}

func (c *Cluster) stampStatus(ctx context.Context, r Resource, obj *unstructured.Unstructured) error {
	if err := c.Sync(ctx); err != nil {
		return err
	}
	var current any
	var schema map[string]any
	if stored := c.mirror.get(object.KeyOf(obj)); stored != nil {
		current = stored.Object["status"]
	}
	if crd := c.mirror.crdOf(r.groupKind()); crd != nil {
		schema = field[map[string]any](crd.version(r.Version), "schema", "openAPIV3Schema", "properties", "status")
	}
	stampConditions(obj.Object["status"], current, schema, time.Now().UTC().Format(time.RFC3339))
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
			stampConditions(item, currentItem, field[map[string]any](schema, "items"), now)
		}
	case map[string]any:
		currentFields, _ := current.(map[string]any)
		for key, child := range value {
			stampConditions(child, currentFields[key], field[map[string]any](schema, "properties", key), now)
		}
		if known := field[map[string]any](schema, "properties", "conditions", "items", "properties"); known != nil && known[name] == nil {
			return
		}
		for _, condition := range items(value, "conditions") {
			if condition[name] != nil {
				continue
			}
			condition[name] = now
			old := find(items(currentFields, "conditions"), "type", field[string](condition, "type"))
			if old[name] != nil && field[string](old, "status") == field[string](condition, "status") {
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

func (c *Cluster) fillOwnerUIDs(ctx context.Context, obj *unstructured.Unstructured) error {
	for _, ref := range items(obj.Object, "metadata", "ownerReferences") {
		if field[string](ref, "uid") != "" {
			continue
		}
		key := ownerKey(obj, field[string](ref, "apiVersion"), field[string](ref, "kind"), field[string](ref, "name"))
		owner, err := c.fetch(ctx, key)
		if err != nil {
			return fmt.Errorf("find the uid of owner %s: %w", key, err)
		}
		ref["uid"] = string(owner.GetUID())
	}
	return nil
}

// fetch asks the server, not the mirror.
func (c *Cluster) fetch(ctx context.Context, key object.Key) (*unstructured.Unstructured, error) {
	client, err := c.clientFor(key)
	if err != nil {
		return nil, err
	}
	return client.Get(ctx, key.Name, metav1.GetOptions{})
}
