package simulation_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/controller"
	"github.com/reconverge/reconverge/fixtures/specimens/cachedlookup"
	"github.com/reconverge/reconverge/harness"
)

var _ = Describe("informer lookup failure", Label("conformance", "simulation"), func() {
	const file = "scenarios/simulation/informer-lookup-failure.yaml"

	It("hangs the specimen, whose map function lists from an indexed cache", func() {
		report := harness.Suite{Setup: cachedlookup.Faulty}.RunFiles(forgiving{GinkgoT()}, file)
		Expect(report.Findings).To(ConsistOf(And(
			HaveField("Class", "lost-trigger"),
			HaveField("Object", "ConfigMap/default/app"),
			HaveField("Message", ContainSubstring("list ConfigMap default from a handler")),
			HaveField("Message", ContainSubstring("Only the resync fixes it")),
		)))
	})

	Context("with the specimen's twin", func() {
		harness.Suite{Setup: cachedlookup.Mended}.Specs(file)
	})

	Context("with the reference controller", func() {
		apiKeySuite(controller.Setup).Specs("scenarios/simulation/informer-lookup-failure-apikey.yaml")
	})
})
