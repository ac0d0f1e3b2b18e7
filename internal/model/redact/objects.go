package redact

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Hide returns what stands for a Secret's value, or nothing for no value.
func Hide(value string) string {
	if value == "" {
		return ""
	}
	return hidden
}

// Object returns the content of an object as a report may show it.
func (m *Masker) Object(obj *unstructured.Unstructured) map[string]any {
	obj = obj.DeepCopy()
	obj.SetManagedFields(nil)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	if data, _ := obj.Object["data"].(map[string]any); obj.GetKind() == "Secret" {
		for key := range data {
			data[key] = hidden
		}
	}
	m.clean(reflect.ValueOf(&obj.Object).Elem(), "whole")
	return obj.Object
}
