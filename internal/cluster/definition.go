package cluster

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// definition reads a CRD in place: decoding one would copy its schemas.
type definition struct{ *unstructured.Unstructured }

func crdKey(name string) object.Key {
	return object.Key{Group: crdKind.Group, Kind: crdKind.Kind, Name: name}
}

func (d definition) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: field[string](d.Object, "spec", "group"), Kind: field[string](d.Object, "spec", "names", "kind")}
}

// served returns a Resource for each served version.
func (d definition) served() (resources []Resource) {
	kind := d.groupKind()
	for _, version := range items(d.Object, "spec", "versions") {
		if field[bool](version, "served") {
			resources = append(resources, Resource{
				GroupVersionResource: kind.WithVersion(field[string](version, "name")).GroupVersion().
					WithResource(field[string](d.Object, "spec", "names", "plural")),
				Kind:       kind.Kind,
				Namespaced: field[string](d.Object, "spec", "scope") == "Namespaced",
				HasStatus:  field[map[string]any](version, "subresources", "status") != nil,
			})
		}
	}
	return resources
}

// resource returns the stored version if that is served, or else another.
func (d definition) resource() (r Resource, ok bool) {
	for _, candidate := range d.served() {
		if !ok || field[bool](d.version(candidate.Version), "storage") {
			r, ok = candidate, true
		}
	}
	return r, ok
}

func (d definition) version(name string) map[string]any {
	return find(items(d.Object, "spec", "versions"), "name", name)
}

func (d definition) condition(name string) map[string]any {
	return find(items(d.Object, "status", "conditions"), "type", name)
}

func (d definition) established() bool { return d.condition("Established")["status"] == "True" }

// followCRD keeps the kinds and feeds in step with a CRD. The caller has the turn.
func (m *mirror) followCRD(change object.Change) {
	before, wasServed := establishedResource(change.Old)
	after, isServed := establishedResource(change.New)
	switch {
	case isServed && (!wasServed || change.Old.GetGeneration() != change.New.GetGeneration()):
		var versions []string
		for _, r := range (definition{change.New}).served() {
			versions = append(versions, r.Version)
		}
		m.kinds.add(served{Resource: after, versions: versions, mirrored: true})
		m.startFeed(after)
	case wasServed && !isServed:
		m.dropFeed(before, change.Revision)
		m.kinds.remove(before)
	}
}

func establishedResource(crd *unstructured.Unstructured) (Resource, bool) {
	if crd == nil || !(definition{crd}).established() {
		return Resource{}, false
	}
	return definition{crd}.resource()
}

// crdOf returns nil for a built-in kind.
func (m *mirror) crdOf(kind schema.GroupKind) *definition {
	for _, crd := range m.ofKind(crdKind) {
		if d := (definition{crd}); d.groupKind() == kind && d.established() {
			return &d
		}
	}
	return nil
}

// field returns the zero value for a field that is missing or of another type.
func field[T any](fields map[string]any, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	typed, _ := value.(T)
	return typed
}

// items returns the objects in a list, without copying them.
func items(fields map[string]any, path ...string) (found []map[string]any) {
	for _, item := range field[[]any](fields, path...) {
		if entry, ok := item.(map[string]any); ok {
			found = append(found, entry)
		}
	}
	return found
}

func find(list []map[string]any, name, value string) map[string]any {
	for _, item := range list {
		if item[name] == value {
			return item
		}
	}
	return nil
}
