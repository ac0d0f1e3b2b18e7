package product

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/reconverge/reconverge/controller/internal/converge"
	kuadrantv1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1"
	kuadrantv1alpha1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1alpha1"
	"github.com/reconverge/reconverge/controller/internal/names"
)

// The kinds that a policy can target.
const (
	kindRoute   = "HTTPRoute"
	kindGateway = "Gateway"
)

type policy interface {
	client.Object
	Target() kuadrantv1.TargetReference
}

// discovery is a route and the policies that apply to it. Each may be nil.
type discovery struct {
	route *gatewayv1.HTTPRoute
	auth  *kuadrantv1.AuthPolicy
	plans *kuadrantv1alpha1.PlanPolicy
}

func discover(ctx context.Context, r client.Reader, routeName types.NamespacedName) (discovery, error) {
	route, err := converge.Find[gatewayv1.HTTPRoute](ctx, r, routeName)
	if err != nil || route == nil {
		return discovery{}, err
	}
	auths, err := policiesNear[*kuadrantv1.AuthPolicy](ctx, r, route, &kuadrantv1.AuthPolicyList{})
	if err != nil {
		return discovery{}, err
	}
	plans, err := policiesNear[*kuadrantv1alpha1.PlanPolicy](ctx, r, route, &kuadrantv1alpha1.PlanPolicyList{})
	if err != nil {
		return discovery{}, err
	}
	return discovery{route: route, auth: choose(route, auths), plans: choose(route, plans)}, nil
}

// policiesNear lists the policies in the namespaces of a route and its gateways.
func policiesNear[P policy](ctx context.Context, r client.Reader, route *gatewayv1.HTTPRoute, empty client.ObjectList) ([]P, error) {
	namespaces := sets.New(route.Namespace)
	for _, gateway := range names.Gateways(route) {
		namespaces.Insert(gateway.Namespace)
	}
	var policies []P
	for _, namespace := range sets.List(namespaces) {
		list := empty.DeepCopyObject().(client.ObjectList)
		if err := r.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		if err := meta.EachListItem(list, func(o runtime.Object) error {
			policies = append(policies, o.(P))
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return policies, nil
}

// choose returns the policy on the route or, failing that, on the first of its
// gateways that has one. Ties go by name: age would depend on the order of creation.
func choose[P policy](route *gatewayv1.HTTPRoute, policies []P) (none P) {
	slices.SortFunc(policies, func(a, b P) int { return cmp.Compare(a.GetName(), b.GetName()) })
	on := func(kind string, target types.NamespacedName) int {
		return slices.IndexFunc(policies, func(p P) bool { return slices.Contains(targetOfKind(kind)(p), target) })
	}
	if i := on(kindRoute, client.ObjectKeyFromObject(route)); i >= 0 {
		return policies[i]
	}
	for _, gateway := range names.Gateways(route) {
		if i := on(kindGateway, gateway); i >= 0 {
			return policies[i]
		}
	}
	return none
}

// targetOfKind maps a policy to its target, if that is of this kind.
func targetOfKind(kind string) func(client.Object) []types.NamespacedName {
	return func(o client.Object) []types.NamespacedName {
		if target := o.(policy).Target(); target.Kind == kind {
			return []types.NamespacedName{{Namespace: o.GetNamespace(), Name: target.Name}}
		}
		return nil
	}
}
