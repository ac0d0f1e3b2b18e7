package product

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
)

// status returns the status that a product should have.
func status(product *devportal.APIProduct, found discovery) devportal.APIProductStatus {
	s := devportal.APIProductStatus{
		ObservedGeneration: product.Generation,
		Conditions:         slices.Clone(product.Status.Conditions),
	}
	set := func(conditionType string, status metav1.ConditionStatus, reason, format string, args ...any) {
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{
			Type: conditionType, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...),
		})
	}
	const yes, no = metav1.ConditionTrue, metav1.ConditionFalse

	switch route := product.Spec.TargetRef.Name; {
	case found.route == nil:
		set("Ready", no, "HTTPRouteNotFound", "HTTPRoute %s does not exist.", route)
	case !slices.ContainsFunc(found.route.Status.Parents, accepts):
		set("Ready", no, "HTTPRouteNotAccepted", "No gateway has accepted HTTPRoute %s.", route)
	default:
		set("Ready", yes, "HTTPRouteAccepted", "A gateway has accepted HTTPRoute %s.", route)
	}

	if found.plans == nil {
		set("PlanPolicyDiscovered", no, "NotFound", "No PlanPolicy applies to the route.")
	} else {
		set("PlanPolicyDiscovered", yes, "Found", "PlanPolicy %s applies.", client.ObjectKeyFromObject(found.plans))
		for _, plan := range found.plans.Spec.Plans {
			s.DiscoveredPlans = append(s.DiscoveredPlans, devportal.Plan(plan))
		}
	}

	switch auth := found.auth; {
	case auth == nil:
		set("AuthPolicyDiscovered", no, "NotFound", "No AuthPolicy applies to the route.")
	case !meta.IsStatusConditionTrue(auth.Status.Conditions, "Accepted"), !meta.IsStatusConditionTrue(auth.Status.Conditions, "Enforced"):
		set("AuthPolicyDiscovered", no, "AuthPolicyNotReady", "AuthPolicy %s is not both accepted and enforced.", client.ObjectKeyFromObject(auth))
	default:
		set("AuthPolicyDiscovered", yes, "Found", "AuthPolicy %s applies.", client.ObjectKeyFromObject(auth))
		s.DiscoveredAuthScheme = auth.Spec.Rules
	}
	return s
}

func accepts(parent gatewayv1.RouteParentStatus) bool {
	return meta.IsStatusConditionTrue(parent.Conditions, string(gatewayv1.RouteConditionAccepted))
}
