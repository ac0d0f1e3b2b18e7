package controller_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A key", func() {
	BeforeEach(func() {
		cleanCluster()
		start()
	})

	It("reports each obstacle in turn, as its inputs arrive", func() {
		apply(key)
		reaches(key, "Failed/KuadrantNotFound")
		apply(kuadrant)
		reaches(key, "Failed/APIProductNotFound")
		apply(manualProduct)
		reaches(key, "Failed/SecretNotFound")
		apply(with(value, `data: {api_key: null, other: eA==}`))
		reaches(key, "Failed/SecretAPIKeyNotFound")
		apply(with(value, `data: {api_key: ""}`))
		reaches(key, "Failed/SecretAPIKeyEmpty")
		apply(value)
		reaches(key, "Failed/AuthSchemeNotFound")
		apply(route, with(authPolicy, `spec: {rules: {authentication: {api-key: null, sso: {jwt: {issuerUrl: x}}}}}`))
		reaches(key, "Failed/APIKeyAuthSchemeNotFound")
		gets(key, "status.apiHostname", "api.example.com")
		Expect(stored(request)).To(BeNil())
		apply(authPolicy)
		reaches(key, "Pending/AwaitingApproval")
		reaches(request, "Pending/AwaitingApproval")

		patch(product, `metadata: {finalizers: [example.com/hold]}`)
		remove(product)
		reaches(key, "Failed/APIProductDeleting")
		goes(request)
	})

	It("follows the policies of its route's gateway", func() {
		onGateway := `{metadata: {namespace: kuadrant-system}, spec: {targetRef: {kind: Gateway, name: gateway}}}`
		apply(kuadrant, route, product, value, key)
		reaches(product, "Ready/HTTPRouteAccepted PlanPolicyDiscovered/NotFound AuthPolicyDiscovered/NotFound")
		apply(with(authPolicy, onGateway))
		reaches(key, "Approved/Approved")
		apply(with(planPolicy, onGateway))
		gets(key, "status.limits", "daily: 100")
		patch(with(authPolicy, onGateway), `spec: {targetRef: {name: elsewhere}}`)
		reaches(key, "Failed/AuthSchemeNotFound")
	})

	It("expires with no event to wake it, and revives when extended", func() {
		// On a slow machine the key may expire before it is first approved; the end is the same.
		soon := time.Now().Add(3 * time.Second).Format(time.RFC3339Nano)
		apply(kuadrant, route, authPolicy, product, value, with(key, fmt.Sprintf("spec: {expiresAt: %q}", soon)))
		reaches(key, "Expired/KeyExpired")
		Expect(time.Now()).To(BeTemporally(">=", must(time.Parse(time.RFC3339Nano, soon))))
		Expect(stored(enforcement)).To(BeNil())

		patch(key, `spec: {expiresAt: "2999-01-01t01:00:00+01:00"}`)
		reaches(key, "Approved/Approved")
		Expect(stored(enforcement).GetAnnotations()).To(HaveKeyWithValue("secret.kuadrant.io/expires-at", "2999-01-01T00:00:00Z"))
		patch(key, `spec: {expiresAt: null}`)
		gets(enforcement, "metadata.annotations", `{secret.kuadrant.io/plan-id: free, secret.kuadrant.io/user-id: demo-user}`)
	})

	It("says what is wrong with it, and holds up no other", func() {
		bad := map[string]obj{
			"NameTooLong":        with(key, "metadata: {name: "+strings.Repeat("k", 253)+"}"),
			"SecretRefEmpty":     with(key, `{metadata: {name: a}, spec: {secretRef: {name: ""}}}`),
			"SecretNotFound":     with(key, `{metadata: {name: b}, spec: {secretRef: {name: `+strings.Repeat("x/", 20000)+`}}}`),
			"APIProductNotFound": with(key, `{metadata: {name: c}, spec: {apiProductRef: {name: "", namespace: "%"}}}`),
		}
		for _, k := range bad {
			apply(k)
		}
		apply(with(authPolicy, `{metadata: {name: odd}, spec: {targetRef: {name: other}, rules: {authentication: 7}}}`))
		applyAll()
		approvedAutomatically()
		for reason, k := range bad {
			reaches(k, "Failed/"+reason)
		}
	})
})
