package edits

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Least returns an object of a CRD's stored version with only the fields that it must have, and the objects that those refer to.
func Least(crd *unstructured.Unstructured, options Options) []*unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{}}
	for _, version := range object.Items(crd.Object, "spec", "versions") {
		if version["storage"] == true {
			obj.SetGroupVersionKind(object.Defines(crd).WithVersion(object.Field[string](version, "name")))
		}
	}
	obj.SetName("sample")
	root, i := schema(object.SchemaOf(crd, obj)), &inventor{Options: options, sample: &Sample{Object: obj}, words: map[string]string{}, taken: map[string]bool{}}
	for _, name := range root.properties() {
		if object.IsInSpec(name) && (name == "spec" || root.needs(name)) {
			obj.Object[name] = i.least(Path{name}, root.property(name))
		}
	}
	for _, needed := range i.sample.Needs {
		needed.SetNamespace("") // They go wherever the object does.
	}
	return append(i.sample.Needs, obj)
}

func (i *inventor) least(path Path, s schema) any {
	switch {
	case len(path) > maxDepth:
		return nil
	case s.is("array") && s.count("minItems", 0) <= 1:
		return []any{i.least(path.with(0), s.items())}
	case !s.is("object") || shapeOf(path, s) != nil:
		return i.invent(path, s, choice{})
	}
	members := map[string]any{}
	for _, name := range s.properties() {
		if s.needs(name) {
			members[name] = i.least(path.with(name), s.property(name))
		}
	}
	return members
}

// Named returns a stand-in for each Secret, ConfigMap and Namespace that an object's spec names. The keys that it asks for hold text.
func Named(obj *unstructured.Unstructured, text string) (all []*unstructured.Unstructured) {
	add := func(kind, namespace, name, key string) {
		named := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
		named.SetName(name)
		if kind != "Namespace" {
			named.SetNamespace(namespace)
		}
		if at := slices.IndexFunc(all, func(known *unstructured.Unstructured) bool { return object.KeyOf(known) == object.KeyOf(named) }); at >= 0 {
			named = all[at]
		} else {
			all = append(all, named)
		}
		keys := []string{key}
		if key == "" {
			keys = []string{"password", "token", "username"}
		}
		if field := map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind]; field != "" {
			for _, key := range keys {
				_ = unstructured.SetNestedField(named.Object, text, field, key) // It is a map of texts.
			}
		}
	}
	var visit func(name string, value any)
	visit = func(name string, value any) {
		kind := referredKind(name)
		if strings.HasSuffix(strings.ToLower(name), "namespace") {
			kind = "Namespace"
		}
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(name, item)
			}
		case string:
			if value != "" && (kind == "Secret" || kind == "ConfigMap" || kind == "Namespace") {
				add(kind, obj.GetNamespace(), value, "")
			}
		case map[string]any:
			kind = cmp.Or(object.Field[string](value, "kind"), kind)
			if named := object.Field[string](value, "name"); named != "" && (kind == "Secret" || kind == "ConfigMap") {
				add(kind, cmp.Or(object.Field[string](value, "namespace"), obj.GetNamespace()), named, object.Field[string](value, "key"))
			}
			for _, member := range slices.Sorted(maps.Keys(value)) {
				visit(member, value[member])
			}
		}
	}
	visit("spec", obj.Object["spec"])
	return all
}
