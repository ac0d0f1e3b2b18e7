package object

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsCore reports whether the key is of the given kind in the core group.
func (k Key) IsCore(kind string) bool { return k.Group == "" && k.Kind == kind }

// IsCRD reports whether the key is of a CustomResourceDefinition.
func (k Key) IsCRD() bool {
	return k.Group == "apiextensions.k8s.io" && k.Kind == "CustomResourceDefinition"
}

// IsBuiltIn reports whether the key's group is one that Kubernetes itself serves.
func (k Key) IsBuiltIn() bool {
	return !strings.Contains(k.Group, ".") ||
		strings.HasSuffix(k.Group, ".k8s.io") && strings.Count(k.Group, ".") == 2 ||
		k.Group == "rbac.authorization.k8s.io"
}

// QualifiedKind is the unambiguous form of the kind for a scenario: Kind or Kind.group.
func (k Key) QualifiedKind() string { return k.GroupKind().String() }

// Defines returns the kind that a CRD defines.
func Defines(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}
