package object

import (
	"maps"
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Field returns the zero value for a field that is missing or of another type.
func Field[T any](fields map[string]any, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	typed, _ := value.(T)
	return typed
}

// Items returns the objects in a list, without copying them.
func Items(fields map[string]any, path ...string) (found []map[string]any) {
	for _, item := range Field[[]any](fields, path...) {
		if entry, ok := item.(map[string]any); ok {
			found = append(found, entry)
		}
	}
	return found
}

func Find(list []map[string]any, name, value string) map[string]any {
	for _, item := range list {
		if item[name] == value {
			return item
		}
	}
	return nil
}

// Content returns a shallow copy of obj without its status and the metadata that the server assigns.
func Content(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	delete(fields, "status")
	if meta, ok := fields["metadata"].(map[string]any); ok {
		meta = maps.Clone(meta)
		for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
			delete(meta, name)
		}
		fields["metadata"] = meta
	}
	return fields
}

// SameContent ignores what a restored object cannot share with its original,
// and the status, which on a full cluster moves by itself.
func SameContent(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(Content(a), Content(b))
}

func IsTerminating(obj *unstructured.Unstructured) bool {
	stamp, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "deletionTimestamp")
	return stamp != nil
}

func OwnerUIDs(obj *unstructured.Unstructured) (owners []types.UID) {
	for _, ref := range Items(obj.Object, "metadata", "ownerReferences") {
		owners = append(owners, types.UID(Field[string](ref, "uid")))
	}
	return owners
}

// Revision is 0 for a resourceVersion that is not etcd's.
func Revision(obj interface{ GetResourceVersion() string }) uint64 {
	revision, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return revision
}

func OwnerKey(dependent *unstructured.Unstructured, apiVersion, kind, name string) Key {
	return Key{Group: schema.FromAPIVersionAndKind(apiVersion, kind).Group, Kind: kind, Namespace: dependent.GetNamespace(), Name: name}
}
