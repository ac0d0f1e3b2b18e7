package key

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/approval"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/names"
)

func pruneAutoApprovals(ctx context.Context, api *converge.API, w *world, v verdict) error {
	var kept []devportal.APIKeyApproval
	for _, a := range w.autoApprovals {
		if v.automatic && a.Namespace == w.product.Namespace && !approval.Outlived(&a, w.key) {
			kept = append(kept, a)
		} else if err := api.Delete(ctx, &a); err != nil {
			return err
		}
	}
	w.autoApprovals = kept
	return nil
}

func ensureAutoApproval(ctx context.Context, api *converge.API, w *world, v verdict) error {
	if !v.automatic {
		return nil
	}
	have := in(w.product.Namespace, w.autoApprovals)
	if have == nil {
		a := &devportal.APIKeyApproval{ObjectMeta: metav1.ObjectMeta{Namespace: w.product.Namespace, Name: names.AutoApproval(w.name)}}
		a.Spec.ReviewedAt = devportal.Timestamp(time.Now().UTC().Format(time.RFC3339))
		shapeAutoApproval(a, w)
		return api.Create(ctx, a)
	}
	want := have.DeepCopy()
	shapeAutoApproval(want, w)
	if converge.Deleting(have) || equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	return api.Update(ctx, want)
}

// shapeAutoApproval sets all that the controller owns of a, but for the time of the review.
func shapeAutoApproval(a *devportal.APIKeyApproval, w *world) {
	request := w.request()
	a.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(request, devportal.GroupVersion.WithKind("APIKeyRequest"))}
	a.Spec = devportal.APIKeyApprovalSpec{
		APIKeyRequestRef: devportal.Named{Name: request.Name},
		Approved:         true,
		ReviewedBy:       "system",
		ReviewedAt:       a.Spec.ReviewedAt,
		Reason:           "AutoApproved",
		Message:          "The product's approval mode was automatic.",
	}
	approval.Bind(a, w.key)
}
