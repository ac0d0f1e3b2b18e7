package apply

import (
	"context"
	"encoding/json"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// DryRun returns the error that an update of an existing object to this spec, and these labels and annotations, would get. Nothing is stored.
func (w *Writer) DryRun(ctx context.Context, obj *unstructured.Unstructured) error {
	r, err := w.resourceFor(ctx, obj.GroupVersionKind())
	if err != nil {
		return err
	}
	operations := []map[string]any{}
	set := func(path string, value any) {
		operations = append(operations, map[string]any{"op": "add", "path": path, "value": value})
	}
	for name, value := range obj.Object {
		if object.IsInSpec(name) {
			set("/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name), value)
		}
	}
	if labels := obj.GetLabels(); labels != nil {
		set("/metadata/labels", labels)
	}
	if annotations := obj.GetAnnotations(); annotations != nil {
		set("/metadata/annotations", annotations)
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: w.fieldValidation()}
	_, err = w.Dynamic.Resource(r.GroupVersionResource).Namespace(r.Namespace(obj.GetNamespace())).Patch(ctx, obj.GetName(), types.JSONPatchType, patch, options)
	return err
}

// DryCreate returns the error that the creation of an object would get. Only a missing namespace is stored.
func (w *Writer) DryCreate(ctx context.Context, obj *unstructured.Unstructured) error {
	r, err := w.resourceFor(ctx, obj.GroupVersionKind())
	if err != nil {
		return err
	}
	obj = &unstructured.Unstructured{Object: object.Content(obj)}
	obj.SetNamespace(r.Namespace(obj.GetNamespace()))
	if err := w.ensureNamespace(ctx, obj.GetNamespace()); err != nil {
		return err
	}
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: w.fieldValidation()}
	if _, err = w.Dynamic.Resource(r.GroupVersionResource).Namespace(obj.GetNamespace()).Create(ctx, obj, options); apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Warnings returns the warning Events of all namespaces.
func (w *Writer) Warnings(ctx context.Context) ([]unstructured.Unstructured, error) {
	list, err := w.Dynamic.Resource(catalog.EventResource).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
