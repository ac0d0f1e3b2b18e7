package kuttl

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// placed gives a reference the case's namespace, if it has none and its kind needs one.
func (c *conversion) placed(ref scenario.Ref) scenario.Ref {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	ref.Namespace = cmp.Or(ref.Namespace, c.namespace())
	if c.crds.IsClusterScoped(kind) {
		ref.Namespace = ""
	}
	return ref
}

// asCreated drops a status that the server would drop when kuttl sends it. A scenario would write it.
func (r *reader) asCreated(obj scenario.Object, crds scenario.Objects) scenario.Object {
	gvk := obj.GroupVersionKind()
	for _, version := range object.Items(crds.Definition(gvk.GroupKind()), "versions") {
		if _, separate, _ := unstructured.NestedFieldNoCopy(version, "subresources", "status"); version["name"] == gvk.Version && !separate {
			return obj
		}
	}
	if object.KeyOf(obj.Unstructured).IsCore("Node") {
		return obj
	}
	if status, _ := obj.Object["status"].(map[string]any); len(status) > 0 {
		r.warn(obj.Source, "the status of this %s is not written, as by kuttl, where that takes a command", gvk.Kind)
	}
	delete(obj.Object, "status")
	return obj
}
