// Package approval reports whether an APIKeyApproval is valid, and makes a
// person's decision last exactly as long as the key that it was made on.
package approval

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// Loop returns the loop over APIKeyApprovals.
func Loop() converge.Loop {
	return converge.Loop{
		Name: "apikeyapproval",
		Sync: sync,
		Triggers: []converge.Trigger{
			{Kind: &devportal.APIKeyApproval{}},
			{Kind: &devportal.APIKeyRequest{}, FanOut: approvalsOfRequest},
			{Kind: &devportal.APIKey{}, FanOut: approvalsOfKey},
		},
	}
}

func approvalsOfRequest(ctx context.Context, r client.Reader, request types.NamespacedName) ([]types.NamespacedName, error) {
	return index.Names(ctx, r, &devportal.APIKeyApprovalList{}, index.ForRequest(request.Name), client.InNamespace(request.Namespace))
}

func approvalsOfKey(ctx context.Context, r client.Reader, key types.NamespacedName) ([]types.NamespacedName, error) {
	return index.Names(ctx, r, &devportal.APIKeyApprovalList{}, index.ForRequest(names.Request(key)))
}

func sync(ctx context.Context, api *converge.API, name types.NamespacedName) (time.Duration, error) {
	a, err := converge.Find[devportal.APIKeyApproval](ctx, api, name)
	if err != nil || a == nil || converge.Deleting(a) {
		return 0, err
	}
	// An automatic approval is a child of its key, whose loop looks after it.
	if keyName, ok := names.KeyOfRequest(a.Spec.APIKeyRequestRef.Name); ok && !IsAutomatic(a) {
		key, err := converge.Find[devportal.APIKey](ctx, api, keyName)
		if err != nil {
			return 0, err
		}
		if Outlived(a, key) {
			return 0, api.Delete(ctx, a)
		}
		if err := syncBinding(ctx, api, a, key); err != nil {
			return 0, err
		}
	}
	return 0, syncStatus(ctx, api, a)
}

func syncBinding(ctx context.Context, api *converge.API, a *devportal.APIKeyApproval, key *devportal.APIKey) error {
	before := maps.Clone(a.Annotations)
	if key != nil {
		Bind(a, key)
	}
	if released := Release(a); !released && maps.Equal(before, a.Annotations) {
		return nil
	}
	return api.Update(ctx, a)
}

func syncStatus(ctx context.Context, api *converge.API, a *devportal.APIKeyApproval) error {
	request, err := converge.Find[devportal.APIKeyRequest](ctx, api, types.NamespacedName{Namespace: a.Namespace, Name: a.Spec.APIKeyRequestRef.Name})
	if err != nil {
		return err
	}
	valid := metav1.Condition{Type: "Valid", Status: metav1.ConditionFalse, ObservedGeneration: a.Generation}
	switch {
	case request == nil:
		valid.Reason, valid.Message = "APIKeyRequestNotFound", "The APIKeyRequest is not in this namespace."
	case converge.Deleting(request):
		valid.Reason, valid.Message = "APIKeyRequestDeleting", "The APIKeyRequest is being deleted."
	default:
		valid.Status, valid.Reason, valid.Message = metav1.ConditionTrue, "Valid", "The decision applies to its APIKeyRequest."
	}
	if changed := meta.SetStatusCondition(&a.Status.Conditions, valid); !changed && a.Status.ObservedGeneration == a.Generation {
		return nil
	}
	a.Status.ObservedGeneration = a.Generation
	return api.UpdateStatus(ctx, a)
}
