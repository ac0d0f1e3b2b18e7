package key

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/converge"
)

func reportOnKey(ctx context.Context, api *converge.API, w *world, v verdict) error {
	if w.key == nil {
		return nil
	}
	want := status(w, v)
	if equality.Semantic.DeepEqual(w.key.Status, want) {
		return nil
	}
	w.key.Status = want
	return api.UpdateStatus(ctx, w.key)
}

// status returns the status that the key should have.
func status(w *world, v verdict) devportal.APIKeyStatus {
	s := devportal.APIKeyStatus{ObservedGeneration: w.key.Generation, Conditions: slices.Clone(w.key.Status.Conditions)}
	for _, state := range []string{devportal.KeyPending, devportal.KeyApproved, devportal.KeyDenied, devportal.KeyExpired, devportal.KeyFailed} {
		if state != v.state {
			meta.RemoveStatusCondition(&s.Conditions, state)
		}
	}
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: v.state, Status: metav1.ConditionTrue, Reason: v.reason, Message: v.message, ObservedGeneration: w.key.Generation,
	})
	if w.route != nil && len(w.route.Spec.Hostnames) > 0 {
		s.APIHostname = string(w.route.Spec.Hostnames[0])
	}
	if w.product != nil {
		plans := w.product.Status.DiscoveredPlans
		if i := slices.IndexFunc(plans, func(p devportal.Plan) bool { return p.Tier == w.key.Spec.PlanTier }); i >= 0 {
			s.Limits = plans[i].Limits
		}
		s.AuthScheme = apiKeyRule(w.product)
	}
	return s
}

// apiKeyRule returns the product's first API-key rule, by name, or nil. The
// scheme is free-form, so what does not have the shape of such a rule is not one.
func apiKeyRule(product *devportal.APIProduct) *devportal.AuthScheme {
	var scheme struct {
		Authentication map[string]json.RawMessage `json:"authentication"`
	}
	if raw := product.Status.DiscoveredAuthScheme; raw == nil || json.Unmarshal(raw.Raw, &scheme) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(scheme.Authentication)) {
		var rule struct {
			APIKey      *devportal.AuthenticationSpec `json:"apiKey"`
			Credentials *devportal.Credentials        `json:"credentials"`
		}
		if json.Unmarshal(scheme.Authentication[name], &rule) == nil && rule.APIKey != nil {
			return &devportal.AuthScheme{AuthenticationSpec: rule.APIKey, Credentials: rule.Credentials}
		}
	}
	return nil
}
