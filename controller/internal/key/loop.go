// Package key decides an APIKey's state, and keeps its request, automatic
// approval and enforcement Secret in step with that state.
package key

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	kuadrantv1beta1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1beta1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// Loop returns the loop over APIKeys.
func Loop() converge.Loop {
	return converge.Loop{
		Name: "apikey",
		Sync: sync,
		Triggers: []converge.Trigger{
			// What a key reads.
			{Kind: &devportal.APIKey{}},
			{Kind: &kuadrantv1beta1.Kuadrant{}, FanOut: allKeys},
			{Kind: &devportal.APIProduct{}, FanOut: index.KeysOfProduct},
			{Kind: &gatewayv1.HTTPRoute{}, FanOut: index.Chain(index.ProductsOfRoute, index.KeysOfProduct)},
			{Kind: &corev1.Secret{}, FanOut: index.KeysOfSecret},
			{Kind: &devportal.APIKeyApproval{}, Names: keyFrom(decidedRequest, names.KeyOfRequest)},
			// What it writes. At start-up these also find the children of keys that have gone.
			{Kind: &devportal.APIKeyRequest{}, Names: keyFrom(client.Object.GetName, names.KeyOfRequest)},
			{Kind: &devportal.APIKeyApproval{}, Names: keyFrom(client.Object.GetName, names.KeyOfAutoApproval)},
			{Kind: &corev1.Secret{}, Names: keyFrom(client.Object.GetName, names.KeyOfSecret)},
		},
	}
}

// sync reads everything, decides, and then writes. It keeps no memory, so a
// pass that is cut short after any write is finished by the next.
func sync(ctx context.Context, api *converge.API, name types.NamespacedName) (time.Duration, error) {
	w, err := observe(ctx, api, name)
	if err != nil {
		return 0, err
	}
	now := time.Now()
	v := decide(w, now)

	// Access is withdrawn first, so that no other failure prolongs it, and granted
	// only once its approval is on record. The status reports what has been done.
	for _, step := range []func(context.Context, *converge.API, *world, verdict) error{
		pruneSecrets, pruneAutoApprovals, pruneRequests,
		ensureRequest, ensureAutoApproval, ensureSecret,
		reportOnKey, reportOnRequest,
	} {
		if err := step(ctx, api, w, v); err != nil {
			return 0, err
		}
	}
	if v.until.IsZero() {
		return 0, nil
	}
	// The writes took time; a key that expired meanwhile is due at once.
	return max(time.Until(v.until), time.Nanosecond), nil
}

func allKeys(ctx context.Context, r client.Reader, _ types.NamespacedName) ([]types.NamespacedName, error) {
	return index.Names(ctx, r, &devportal.APIKeyList{})
}

func decidedRequest(o client.Object) string {
	return o.(*devportal.APIKeyApproval).Spec.APIKeyRequestRef.Name
}

// keyFrom maps an object to the key from which one of its fields was derived.
func keyFrom(field func(client.Object) string, parse func(string) (types.NamespacedName, bool)) func(client.Object) []types.NamespacedName {
	return func(o client.Object) []types.NamespacedName {
		if key, ok := parse(field(o)); ok {
			return []types.NamespacedName{key}
		}
		return nil
	}
}
