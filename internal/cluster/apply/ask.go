package apply

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
)

// DryRun returns the error that an update of an existing object to this spec would get. Nothing is stored.
func (w *Writer) DryRun(ctx context.Context, obj *unstructured.Unstructured) error {
	r, err := w.resourceFor(ctx, obj.GroupVersionKind())
	if err != nil {
		return err
	}
	operations := []map[string]any{}
	if spec := obj.Object["spec"]; spec != nil {
		operations = append(operations, map[string]any{"op": "add", "path": "/spec", "value": spec})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: w.fieldValidation()}
	_, err = w.Dynamic.Resource(r.GroupVersionResource).Namespace(r.Namespace(obj.GetNamespace())).Patch(ctx, obj.GetName(), types.JSONPatchType, patch, options)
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
