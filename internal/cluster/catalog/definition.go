package catalog

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Definition reads a CRD in place: decoding one would copy its schemas.
type Definition struct{ *unstructured.Unstructured }

// DefinitionOf reads a CRD.
func DefinitionOf(crd *unstructured.Unstructured) Definition { return Definition{crd} }

// CRDKey returns the key of the CRD of that name.
func CRDKey(name string) object.Key {
	return object.Key{Group: CRDKind.Group, Kind: CRDKind.Kind, Name: name}
}

func (d Definition) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: object.Field[string](d.Object, "spec", "group"), Kind: object.Field[string](d.Object, "spec", "names", "kind")}
}

// Served returns a Resource for each served version.
func (d Definition) Served() (resources []Resource) {
	kind := d.GroupKind()
	for _, version := range object.Items(d.Object, "spec", "versions") {
		if object.Field[bool](version, "served") {
			resources = append(resources, Resource{
				GroupVersionResource: kind.WithVersion(object.Field[string](version, "name")).GroupVersion().
					WithResource(object.Field[string](d.Object, "spec", "names", "plural")),
				Kind:       kind.Kind,
				Namespaced: object.Field[string](d.Object, "spec", "scope") == "Namespaced",
				HasStatus:  object.Field[map[string]any](version, "subresources", "status") != nil,
			})
		}
	}
	return resources
}

// Resource returns the stored version if that is served, or else another.
func (d Definition) Resource() (r Resource, ok bool) {
	for _, candidate := range d.Served() {
		if !ok || object.Field[bool](d.Version(candidate.Version), "storage") {
			r, ok = candidate, true
		}
	}
	return r, ok
}

func (d Definition) Version(name string) map[string]any {
	return object.Find(object.Items(d.Object, "spec", "versions"), "name", name)
}

func (d Definition) Condition(name string) map[string]any {
	return object.Find(object.Items(d.Object, "status", "conditions"), "type", name)
}

func (d Definition) Established() bool { return d.Condition("Established")["status"] == "True" }
