package kuttl

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// apply creates an object's first version. Later ones are merge patches, which keep what they do not mention.
func (c *conversion) apply(objects scenario.Objects) {
	var fresh scenario.Objects
	flush := func() {
		if fresh != nil {
			c.add(scenario.Step{Apply: fresh, Source: fresh[0].Source})
		}
		fresh = nil
	}
	for _, obj := range objects {
		ref := c.placed(scenario.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()})
		obj = c.asCreated(obj, c.crds)
		obj.SetNamespace(ref.Namespace)
		key := object.KeyOf(obj.Unstructured)
		previous := c.known[key]
		if i := slices.IndexFunc(c.spec.Given, func(given scenario.Object) bool { return ref.Matches(given.Unstructured) }); previous == nil && i >= 0 {
			previous = c.spec.Given[i].Unstructured
		}
		whole := scenario.Object{Unstructured: merged(previous, obj.Unstructured), Source: obj.Source}
		c.known[key] = whole.Unstructured
		if key.IsCRD() {
			c.crds = append(c.crds, whole)
		}
		if previous == nil && !removesField(obj.Object) {
			fresh = append(fresh, obj)
			continue
		}
		flush()
		c.changed = true
		// A patch needs its object.
		if previous == nil || c.unsure {
			c.add(scenario.Step{Apply: scenario.Objects{whole}, Source: obj.Source})
		}
		c.add(scenario.Step{Patch: &scenario.Patch{Object: ref, Merge: obj.Object}, Source: obj.Source})
	}
	flush()
}

// merged returns an object, which may be nil, after a merge patch.
func merged(obj, patch *unstructured.Unstructured) *unstructured.Unstructured {
	if obj == nil {
		obj = &unstructured.Unstructured{}
	}
	return &unstructured.Unstructured{Object: mergedFields(obj.Object, patch.Object)}
}

func mergedFields(fields, patch map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, fields)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, name)
		case map[string]any:
			inner, _ := result[name].(map[string]any)
			result[name] = mergedFields(inner, value)
		default:
			result[name] = value
		}
	}
	return result
}

// removesField reports whether a manifest has a null, which is meant for an object that something else has made.
func removesField(fields map[string]any) bool {
	for name, value := range fields {
		if inner, isMap := value.(map[string]any); isMap && removesField(inner) || value == nil && name != "creationTimestamp" {
			return true
		}
	}
	return false
}

func mayDelete(step scenario.Step) bool { return strings.Contains(scriptOf(step), "delete") }

func scriptOf(step scenario.Step) string { return step.Exec.Command[len(step.Exec.Command)-1] }
