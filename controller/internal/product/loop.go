// Package product keeps an APIProduct's status in step with its route and that route's policies.
package product

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/converge"
	"github.com/reconverge/reconverge/controller/internal/index"
	kuadrantv1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1"
	kuadrantv1alpha1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// Loop returns the loop over APIProducts.
func Loop() converge.Loop {
	productsOfGateway := index.Chain(index.RoutesOfGateway, index.ProductsOfRoute)
	return converge.Loop{
		Name: "apiproduct",
		Sync: new(syncer).sync,
		Triggers: []converge.Trigger{
			{Kind: &devportal.APIProduct{}},
			{Kind: &gatewayv1.HTTPRoute{}, FanOut: index.ProductsOfRoute},
			{Kind: &kuadrantv1.AuthPolicy{}, Names: targetOfKind(kindRoute), FanOut: index.ProductsOfRoute},
			{Kind: &kuadrantv1.AuthPolicy{}, Names: targetOfKind(kindGateway), FanOut: productsOfGateway},
			{Kind: &kuadrantv1alpha1.PlanPolicy{}, Names: targetOfKind(kindRoute), FanOut: index.ProductsOfRoute},
			{Kind: &kuadrantv1alpha1.PlanPolicy{}, Names: targetOfKind(kindGateway), FanOut: productsOfGateway},
		},
	}
}

type syncer struct {
	schemes storedSchemes
}

func (s *syncer) sync(ctx context.Context, api *converge.API, name types.NamespacedName) (time.Duration, error) {
	product, err := converge.Find[devportal.APIProduct](ctx, api, name)
	if err != nil {
		return 0, err
	}
	if product == nil || converge.Deleting(product) {
		s.schemes.forget(name)
		return 0, nil
	}
	found, err := discover(ctx, api, names.Route(product))
	if err != nil {
		return 0, err
	}
	want := status(product, found)
	expected := want
	expected.DiscoveredAuthScheme = s.schemes.asStored(name, want.DiscoveredAuthScheme)
	if equality.Semantic.DeepEqual(product.Status, expected) {
		return 0, nil
	}
	product.Status = *want.DeepCopy()
	if err := api.UpdateStatus(ctx, product); err != nil {
		return 0, err
	}
	s.schemes.remember(name, want.DiscoveredAuthScheme, product.Status.DiscoveredAuthScheme)
	return 0, nil
}
