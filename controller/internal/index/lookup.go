package index

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
)

// Lookup leads from the name of one object to the names of those that depend on it.
type Lookup = func(context.Context, client.Reader, types.NamespacedName) ([]types.NamespacedName, error)

// KeysOfProduct is a [Lookup].
func KeysOfProduct(ctx context.Context, r client.Reader, product types.NamespacedName) ([]types.NamespacedName, error) {
	return Names(ctx, r, &devportal.APIKeyList{}, client.MatchingFields{byProduct: product.String()})
}

// KeysOfSecret is a [Lookup].
func KeysOfSecret(ctx context.Context, r client.Reader, secret types.NamespacedName) ([]types.NamespacedName, error) {
	return Names(ctx, r, &devportal.APIKeyList{}, client.MatchingFields{bySecret: secret.String()})
}

// ProductsOfRoute is a [Lookup].
func ProductsOfRoute(ctx context.Context, r client.Reader, route types.NamespacedName) ([]types.NamespacedName, error) {
	return Names(ctx, r, &devportal.APIProductList{}, client.MatchingFields{byRoute: route.String()})
}

// RoutesOfGateway is a [Lookup].
func RoutesOfGateway(ctx context.Context, r client.Reader, gateway types.NamespacedName) ([]types.NamespacedName, error) {
	return Names(ctx, r, &gatewayv1.HTTPRouteList{}, client.MatchingFields{byGateway: gateway.String()})
}

// Chain follows one lookup with another.
func Chain(first, second Lookup) Lookup {
	return func(ctx context.Context, r client.Reader, name types.NamespacedName) ([]types.NamespacedName, error) {
		between, err := first(ctx, r, name)
		if err != nil {
			return nil, err
		}
		var all []types.NamespacedName
		for _, name := range between {
			found, err := second(ctx, r, name)
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
		return all, nil
	}
}

// Names lists objects and returns their names.
func Names(ctx context.Context, r client.Reader, list client.ObjectList, opts ...client.ListOption) ([]types.NamespacedName, error) {
	if err := r.List(ctx, list, opts...); err != nil {
		return nil, err
	}
	var found []types.NamespacedName
	err := meta.EachListItem(list, func(o runtime.Object) error {
		found = append(found, client.ObjectKeyFromObject(o.(client.Object)))
		return nil
	})
	return found, err
}
