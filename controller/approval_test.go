package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A decision", func() {
	var c *instance
	BeforeEach(func() {
		cleanCluster()
		apply(kuadrant, route, authPolicy, manualProduct, value)
		c = start()
	})

	It("can come first, be reversed and be withdrawn", func() {
		apply(approval)
		reaches(approval, "Valid/APIKeyRequestNotFound")
		apply(key)
		reaches(approval, "Valid/Valid")
		holds(enforcement, "first-value")
		patch(approval, `spec: {approved: false}`)
		reaches(request, "Denied/Denied")
		Expect(stored(enforcement)).To(BeNil())
		remove(approval)
		reaches(key, "Pending/AwaitingApproval")
	})

	It("counts only in the product's namespace", func() {
		selfApproval := with(approval, `metadata: {namespace: consumer}`)
		apply(selfApproval, key)
		reaches(key, "Pending/AwaitingApproval")
		reaches(selfApproval, "Valid/APIKeyRequestNotFound")
	})

	It("outlasts its request", func() {
		apply(key, approval)
		reaches(request, "Approved/Approved")
		patch(request, `metadata: {finalizers: [example.com/hold]}`)
		remove(request)
		reaches(approval, "Valid/APIKeyRequestDeleting")
		reaches(key, "Pending/AwaitingApproval")
		remove(value)
		reaches(key, "Failed/SecretNotFound")
		patch(request, `metadata: {finalizers: null}`)
		reaches(approval, "Valid/APIKeyRequestNotFound")
		collect()
		apply(value)
		reaches(key, "Approved/Approved")
	})

	It("does not outlast its key", func() {
		apply(key, approval)
		Eventually(field).WithArguments(approval, "metadata.annotations").Should(ContainSubstring(string(stored(key).GetUID())))
		holds(enforcement, "first-value")
		c.stop()
		remove(key)
		apply(key)
		start()
		reaches(key, "Pending/AwaitingApproval")
		goes(approval, enforcement)
	})

	Context("that is automatic", func() {
		BeforeEach(func() {
			apply(product, key)
			approvedAutomatically()
		})

		It("gives way to a person's", func() {
			apply(denial)
			reaches(key, "Denied/Denied")
			goes(autoApproval, enforcement)
			remove(denial)
			approvedAutomatically()
		})

		It("stands when the mode becomes manual", func() {
			apply(manualProduct, rotatedValue)
			holds(enforcement, "second-value")
			Expect(stored(autoApproval)).NotTo(BeNil())
		})

		It("becomes a person's when edited into a denial, and so outlasts a failure", func() {
			c.stop()
			patch(autoApproval, `spec: {approved: false}`)
			remove(value)
			start()
			goes(request)
			collect()
			apply(value)
			reaches(key, "Denied/Denied")
		})
	})
})
