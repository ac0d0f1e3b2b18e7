// Package object names Kubernetes objects and reads the parts that all kinds share.
package object

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Key identifies an object or, with no name, a collection.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// KeyOf returns the key of obj.
func KeyOf(obj *unstructured.Unstructured) Key {
	gvk := obj.GroupVersionKind()
	return Key{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// GroupKind returns the key's group and kind.
func (k Key) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// String is the form for sentences: "Secret team/token".
func (k Key) String() string {
	return strings.TrimSpace(k.Kind + " " + path.Join(k.Namespace, k.Name))
}

// Path is the form for report.json: "Secret/team/token".
func (k Key) Path() string {
	return path.Join(k.Kind, k.Namespace, k.Name)
}

// Compare orders keys by kind, namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Group, other.Group),
		cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// IsKind reports whether the key is of a kind as users write it: Kind or Kind.group.
func (k Key) IsKind(written string) bool {
	kind, group, qualified := strings.Cut(written, ".")
	return k.Kind == kind && (!qualified || k.Group == group)
}

// IsBookkeeping reports whether the key is of a Lease or an Event. Controllers
// write those all the time, so they count as neither activity nor state.
func (k Key) IsBookkeeping() bool {
	return k.Kind == "Lease" && k.Group == "coordination.k8s.io" ||
		k.Kind == "Event" && (k.Group == "" || k.Group == "events.k8s.io")
}

// Glob reports whether text matches a pattern in which * stands for any run of characters.
func Glob(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}
