package controller_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An approved key's children", func() {
	var c *instance
	BeforeEach(func() {
		cleanCluster()
		applyAll()
		c = start()
		approvedAutomatically()
	})

	intact := func() {
		GinkgoHelper()
		gets(request, "spec", `{apiProductRef: {name: demo-api}, apiKeyRef: {namespace: consumer, name: demo-key},
  planTier: free, useCase: Trying the demo API, requestedBy: {userId: demo-user, email: demo-user@example.com}}`)
		ownGeneration := fmt.Sprint("observedGeneration: ", stored(request).GetGeneration())
		gets(request, "status.conditions", strings.Replace(field(key, "status.conditions"), "observedGeneration: 1", ownGeneration, 1))
		gets(autoApproval, "spec.reviewedBy", "system")
		gets(autoApproval, "spec.reason", "AutoApproved")
		gets(autoApproval, "spec.apiKeyRequestRef.name", request.GetName())
		gets(autoApproval, "metadata.ownerReferences", `[{apiVersion: devportal.kuadrant.io/v1alpha1, kind: APIKeyRequest,
  name: `+request.GetName()+`, uid: "`+string(stored(request).GetUID())+`", controller: true, blockOwnerDeletion: true}]`)
		gets(enforcement, "type", "Opaque")
		gets(enforcement, "data", field(value, "data"))
		gets(enforcement, "metadata.labels", `{app: demo, authorino.kuadrant.io/managed-by: authorino, devportal.kuadrant.io/enforcement: "true",
  devportal.kuadrant.io/apikey: demo-key, devportal.kuadrant.io/apikey-namespace: consumer,
  devportal.kuadrant.io/apiproduct: demo-api, devportal.kuadrant.io/apiproduct-namespace: store}`)
		gets(enforcement, "metadata.annotations", `{secret.kuadrant.io/plan-id: free, secret.kuadrant.io/user-id: demo-user}`)
	}

	It("are put right when edited or deleted", func() {
		intact()
		patch(request, `spec: {planTier: gold, apiKeyRef: {name: other}}`)
		patch(autoApproval, `{metadata: {ownerReferences: null}, spec: {reviewedBy: x, apiKeyRequestRef: {name: other}}}`)
		patch(enforcement, `{metadata: {labels: null, annotations: null}, data: {api_key: eA==, extra: eA==}}`)
		intact()
		patch(enforcement, `{immutable: true, data: {api_key: eA==}}`)
		intact()
		for _, child := range []obj{enforcement, autoApproval, request} {
			remove(child)
			intact()
		}
	})

	It("follow the value, the tier, the selector and the Kuadrant", func() {
		apply(rotatedValue)
		holds(enforcement, "second-value")
		patch(key, `spec: {planTier: unknown}`)
		gets(key, "status.limits", "null")
		Expect(field(request, "spec.planTier")).To(MatchYAML("unknown"))
		Expect(stored(enforcement).GetAnnotations()).To(HaveKeyWithValue("secret.kuadrant.io/plan-id", "unknown"))
		patch(authPolicy, `spec: {rules: {authentication: {api-key: {apiKey: {selector: {matchLabels: {app: null}}}}}}}`)
		gets(enforcement, "metadata.labels.app", "null")

		moved := with(enforcement, `metadata: {namespace: kuadrant-moved}`)
		apply(movedKuadrant)
		holds(moved, "second-value")
		goes(enforcement)
		remove(kuadrant)
		remove(movedKuadrant)
		goes(moved, request, autoApproval)
	})

	It("move with the product", func() {
		beside := `metadata: {namespace: consumer}`
		apply(with(route, beside), with(authPolicy, beside), with(product, beside))
		patch(key, `spec: {apiProductRef: {namespace: null}}`)
		reaches(with(request, beside), "Approved/Approved")
		goes(request, autoApproval)
		Expect(stored(enforcement).GetLabels()).To(HaveKeyWithValue("devportal.kuadrant.io/apiproduct-namespace", ""))
	})

	It("go as soon as the key is being deleted", func() {
		patch(key, `metadata: {finalizers: [example.com/hold]}`)
		remove(key)
		goes(enforcement, request, autoApproval)
		Expect(state(key)).To(Equal("Approved/Approved"))
		Expect(keyValue(value)).To(Equal("first-value"))
	})

	It("go when the key was deleted while the controller was down", func() {
		c.stop()
		remove(key)
		start()
		goes(enforcement, request, autoApproval)
	})

	It("are the only Secrets with their label in the enforcement namespace", func() {
		stray := with(enforcement, `metadata: {name: stray, labels: {devportal.kuadrant.io/enforcement: "true"}}`)
		spared := []obj{with(stray, `metadata: {namespace: store}`), with(enforcement, `metadata: {name: plain}`), with(enforcement, `metadata: {namespace: store}`)}
		apply(spared...)
		apply(stray, rotatedValue)
		goes(stray)
		holds(enforcement, "second-value")
		for _, o := range spared {
			Expect(stored(o)).NotTo(BeNil())
		}
	})
})
