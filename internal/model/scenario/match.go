package scenario

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Matches reports whether the reference selects obj.
func (r Ref) Matches(obj *unstructured.Unstructured) bool {
	key := object.KeyOf(obj)
	if !r.MatchesName(key.Group, key.Kind, key.Namespace, key.Name) {
		return false
	}
	if len(r.Labels) == 0 {
		return true
	}
	labels := obj.GetLabels()
	for name, want := range r.Labels {
		if got, ok := labels[name]; !ok || got != want {
			return false
		}
	}
	return true
}

// MatchesName is [Ref.Matches] without the labels. The namespace of a
// cluster-scoped object is empty; as for kubectl, a namespace beside its kind does not exclude it.
func (r Ref) MatchesName(group, kind, namespace, name string) bool {
	switch {
	case r.Kind != "" && !(object.Key{Group: group, Kind: kind}).IsKind(r.Kind),
		r.APIVersion != "" && groupOf(r.APIVersion) != group,
		r.Name != "" && !object.Glob(r.Name, name):
		return false
	case r.Namespace == "" && r.Name == "":
		return true
	case namespace == "":
		return r.Namespace == "" || r.Kind != ""
	}
	return object.Glob(cmp.Or(r.Namespace, metav1.NamespaceDefault), namespace)
}

func groupOf(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}

func (r Ref) needsNode() bool {
	kind := schema.ParseGroupKind(r.Kind)
	return object.Key{Group: cmp.Or(kind.Group, groupOf(r.APIVersion)), Kind: kind.Kind}.NeedsNode()
}
