package state

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields maps a path such as status.conditions[Ready].reason to its value.
type fields map[string]string

// Terminating is the field that an object has while it waits for its finalizers.
const Terminating = "metadata.deletionTimestamp"

type flattener struct {
	fields     fields
	generation int64
	normalize  func(string) string
}

// flatten lists the fields of obj that carry meaning. The order of a list does
// not: controllers build lists from maps and in order of arrival.
func flatten(obj *unstructured.Unstructured, normalize func(string) string) fields {
	f := flattener{fields: fields{}, generation: obj.GetGeneration(), normalize: normalize}
	for name, value := range obj.Object {
		if name != "apiVersion" && name != "kind" && name != "metadata" {
			f.add(name, value)
		}
	}
	metadata, _ := obj.Object["metadata"].(map[string]any)
	for _, name := range []string{"labels", "annotations", "finalizers", "ownerReferences"} {
		f.add("metadata."+name, metadata[name])
	}
	delete(f.fields, "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration")
	if obj.GetDeletionTimestamp() != nil {
		f.fields[Terminating] = "set"
	}
	return f.fields
}

func (f flattener) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for name, member := range value {
			f.add(path+"."+name, member)
		}
	case []any:
		f.addList(path, value)
	case string:
		f.fields[path] = f.normalize(value)
	default:
		f.fields[path] = f.normalize(fmt.Sprint(value))
		if isOwnGeneration(path) {
			f.fields[path] = map[bool]string{true: "current", false: "stale"}[value == f.generation]
		}
	}
}

func isOwnGeneration(path string) bool {
	return path == "status.observedGeneration" ||
		strings.HasPrefix(path, "status.conditions[") && strings.HasSuffix(path, "].observedGeneration")
}

func (f flattener) addList(path string, items []any) {
	for _, identity := range []string{"type", "name"} {
		if byIdentity, ok := f.index(items, identity); ok {
			for id, item := range byIdentity {
				f.add(path+"["+id+"]", item)
			}
			return
		}
	}
	flat := make([]fields, len(items))
	for i, item := range items {
		flat[i] = fields{}
		flattener{flat[i], f.generation, f.normalize}.add("", item)
	}
	slices.SortFunc(flat, compareFields)
	for i, item := range flat {
		for rest, value := range item {
			f.fields[path+"["+strconv.Itoa(i)+"]"+rest] = value
		}
	}
}

// index keys the items by one of their members, if that tells them all apart.
func (f flattener) index(items []any, member string) (map[string]any, bool) {
	byIdentity := make(map[string]any, len(items))
	for _, item := range items {
		members, _ := item.(map[string]any)
		id, _ := members[member].(string)
		if id == "" {
			return nil, false
		}
		byIdentity[f.normalize(id)] = item
	}
	return byIdentity, len(byIdentity) == len(items)
}

// compareFields relies on fmt printing a map in the order of its keys.
func compareFields(a, b fields) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
