package run

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Vet installs a spec's CRDs in a clean cluster, and returns a function that says why the server would refuse an object.
// No webhook is asked, so a field that one might fill in is not missed. A mistake in the input is a [*scenario.Error].
func Vet(ctx context.Context, on *cluster.Cluster, spec scenario.Spec) (refusal func(scenario.Object) error, err error) {
	var plain []*unstructured.Unstructured
	for _, crd := range spec.CRDs {
		without := crd.Unstructured
		if _, converts, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "conversion"); converts {
			without = crd.DeepCopy()
			unstructured.RemoveNestedField(without.Object, "spec", "conversion")
		}
		plain = append(plain, without)
	}
	if err := on.Writer.SetCRDs(ctx, plain); err != nil {
		return nil, blameInput(sourceNamedIn(err, spec.CRDs), "cannot install a CRD", err)
	}
	mutates := slices.ContainsFunc(spec.Webhooks, func(obj scenario.Object) bool { return obj.GetKind() == "MutatingWebhookConfiguration" })
	return func(obj scenario.Object) error {
		err := on.Writer.DryCreate(ctx, obj.Unstructured)
		if mutates && !obj.Key().IsBuiltIn() && apierrors.HasStatusCause(err, metav1.CauseTypeFieldValueRequired) {
			return nil
		}
		if err == nil || errors.Is(err, ctx.Err()) {
			return err
		}
		return obj.Source.Errorf("the server refuses %s: %w", obj.Key(), err)
	}, nil
}
