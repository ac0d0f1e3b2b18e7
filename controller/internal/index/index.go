// Package index holds the cache's field indexes, which lead from an object to those that refer to it.
package index

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

const (
	// The API server can select on this field too, so it serves live reads as well.
	byName    = "metadata.name"
	byProduct = "product"
	bySecret  = "secret"
	byRoute   = "route"
	byGateway = "gateway"
	byRequest = "request"
)

// Register adds the indexes to a cache.
func Register(ctx context.Context, indexer client.FieldIndexer) error {
	name := func(o client.Object) []string { return []string{o.GetName()} }
	for _, index := range []struct {
		kind   client.Object
		field  string
		values client.IndexerFunc
	}{
		{&corev1.Secret{}, byName, name},
		{&devportal.APIKeyRequest{}, byName, name},
		{&devportal.APIKeyApproval{}, byName, name},
		{&devportal.APIKey{}, byProduct, reference(names.Product)},
		{&devportal.APIKey{}, bySecret, reference(names.Value)},
		{&devportal.APIProduct{}, byRoute, reference(names.Route)},
		{&devportal.APIKeyApproval{}, byRequest, func(o client.Object) []string {
			return []string{o.(*devportal.APIKeyApproval).Spec.APIKeyRequestRef.Name}
		}},
		{&gatewayv1.HTTPRoute{}, byGateway, func(o client.Object) (values []string) {
			for _, gateway := range names.Gateways(o.(*gatewayv1.HTTPRoute)) {
				values = append(values, gateway.String())
			}
			return values
		}},
	} {
		if err := indexer.IndexField(ctx, index.kind, index.field, index.values); err != nil {
			return fmt.Errorf("indexing %T: %w", index.kind, err)
		}
	}
	return nil
}

func reference[T client.Object](target func(T) types.NamespacedName) client.IndexerFunc {
	return func(o client.Object) []string { return []string{target(o.(T)).String()} }
}

// Named selects the Secrets, requests or approvals of this name in every namespace.
func Named(name string) client.ListOption { return client.MatchingFields{byName: name} }

// ForRequest selects, from the cache, the approvals that name this request.
func ForRequest(name string) client.ListOption { return client.MatchingFields{byRequest: name} }
