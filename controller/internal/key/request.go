package key

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/names"
)

func pruneRequests(ctx context.Context, api *converge.API, w *world, v verdict) error {
	for i := range w.requests {
		request := &w.requests[i]
		if v.wantsRequest() && request.Namespace == w.product.Namespace {
			continue
		}
		if w.key != nil {
			if err := releaseDecisions(ctx, api, request); err != nil {
				return err
			}
		}
		if err := api.Delete(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// releaseDecisions keeps people's decisions from being collected with the
// request. The approval loop does the same, but it may not have got there yet.
func releaseDecisions(ctx context.Context, api *converge.API, request *devportal.APIKeyRequest) error {
	decisions, err := decisionsOn(ctx, api, request.Namespace, request.Name)
	if err != nil {
		return err
	}
	for i := range decisions {
		if approval.Release(&decisions[i]) {
			if err := api.Update(ctx, &decisions[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func ensureRequest(ctx context.Context, api *converge.API, w *world, v verdict) error {
	if !v.wantsRequest() {
		return nil
	}
	spec := devportal.APIKeyRequestSpec{
		APIProductRef: devportal.Named{Name: w.product.Name},
		APIKeyRef:     devportal.KeyReference{Namespace: w.key.Namespace, Name: w.key.Name},
		PlanTier:      w.key.Spec.PlanTier,
		UseCase:       w.key.Spec.UseCase,
		RequestedBy:   w.key.Spec.RequestedBy,
		ExpiresAt:     w.key.Spec.ExpiresAt,
	}
	request := w.request()
	switch {
	case request == nil:
		w.requests = append(w.requests, devportal.APIKeyRequest{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.product.Namespace, Name: names.Request(w.name)},
			Spec:       spec,
		})
		return api.Create(ctx, w.request())
	case request.Spec == spec, converge.Deleting(request):
		return nil
	default:
		request.Spec = spec
		return api.Update(ctx, request)
	}
}

func reportOnRequest(ctx context.Context, api *converge.API, w *world, v verdict) error {
	if !v.wantsRequest() {
		return nil
	}
	request := w.request()
	conditions := slices.Clone(w.key.Status.Conditions)
	for i := range conditions {
		conditions[i].ObservedGeneration = request.Generation
	}
	if converge.Deleting(request) || equality.Semantic.DeepEqual(request.Status.Conditions, conditions) {
		return nil
	}
	request.Status.Conditions = conditions
	return api.UpdateStatus(ctx, request)
}
