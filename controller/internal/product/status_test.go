package product

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	kuadrantv1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1"
	kuadrantv1alpha1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1alpha1"
)

// route has the gateways edge/outer and store/inner. One parent reports for each of accepted.
func route(accepted ...metav1.ConditionStatus) *gatewayv1.HTTPRoute {
	r := &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "store", Name: "route"}}
	r.Spec.ParentRefs = []gatewayv1.ParentReference{{Namespace: new(gatewayv1.Namespace("edge")), Name: "outer"}, {Name: "inner"}}
	for _, status := range accepted {
		r.Status.Parents = append(r.Status.Parents, gatewayv1.RouteParentStatus{Conditions: []metav1.Condition{{Type: "Accepted", Status: status}}})
	}
	return r
}

func on(kind, namespace, target, name string, trueConditions ...string) *kuadrantv1.AuthPolicy {
	p := &kuadrantv1.AuthPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	p.Spec = kuadrantv1.AuthPolicySpec{TargetRef: kuadrantv1.TargetReference{Kind: kind, Name: target}, Rules: &runtime.RawExtension{Raw: []byte("{}")}}
	for _, c := range trueConditions {
		p.Status.Conditions = append(p.Status.Conditions, metav1.Condition{Type: c, Status: metav1.ConditionTrue})
	}
	return p
}

var _ = DescribeTable("The policy that applies, in either order of listing", func(want string, policies ...*kuadrantv1.AuthPolicy) {
	for range 2 {
		got := ""
		if p := choose(route(), slices.Clone(policies)); p != nil {
			got = p.Name
		}
		Expect(got).To(Equal(want))
		slices.Reverse(policies)
	}
},
	Entry("is none that misses in kind, namespace or name", "",
		on("GRPCRoute", "store", "route", "a"), on(kindRoute, "edge", "route", "b"), on(kindRoute, "store", "other", "c"), on(kindGateway, "store", "outer", "d")),
	Entry("is the route's, ready or not", "z", on(kindGateway, "edge", "outer", "a", "Accepted", "Enforced"), on(kindRoute, "store", "route", "z")),
	Entry("is the first gateway's", "z", on(kindGateway, "store", "inner", "a"), on(kindGateway, "edge", "outer", "z")),
	Entry("is that of a gateway in the route's namespace", "a", on(kindGateway, "store", "inner", "a")),
	Entry("is the first by name", "a", on(kindRoute, "store", "route", "b"), on(kindRoute, "store", "route", "a")),
)

var _ = DescribeTable("A product's status", func(found discovery, hasScheme bool, want ...string) {
	s := status(&devportal.APIProduct{}, found)
	var got []string
	for _, c := range s.Conditions {
		got = append(got, string(c.Status)+"/"+c.Reason)
	}
	Expect(got).To(Equal(want))
	Expect(s.DiscoveredAuthScheme != nil).To(Equal(hasScheme))
},
	Entry("with no route", discovery{}, false, "False/HTTPRouteNotFound", "False/NotFound", "False/NotFound"),
	Entry("with a refused route and a ready policy", discovery{route: route("False"), auth: on("", "", "", "", "Accepted", "Enforced")},
		true, "False/HTTPRouteNotAccepted", "False/NotFound", "True/Found"),
	Entry("with a policy that is not enforced", discovery{route: route("False", "True"), auth: on("", "", "", "", "Accepted"), plans: &kuadrantv1alpha1.PlanPolicy{}},
		false, "True/HTTPRouteAccepted", "True/Found", "False/AuthPolicyNotReady"),
	Entry("with a policy that is not accepted", discovery{route: route(), auth: on("", "", "", "", "Enforced")},
		false, "False/HTTPRouteNotAccepted", "False/NotFound", "False/AuthPolicyNotReady"),
)
