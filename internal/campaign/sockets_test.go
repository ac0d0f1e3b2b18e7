package campaign_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject"
)

var _ = Describe("A controller that talks as fabric8 does", Ordered, func() {
	const (
		apply   = `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {in: a}}}`
		copied  = "\n expect: [{object: {kind: ConfigMap, name: source}, fields: {data: {out: a}}}]"
		applied = "\n steps: [" + apply + "]" + copied
	)
	var sockets string
	BeforeAll(func() {
		var err error
		sockets, err = gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/sockets")
		Expect(err).NotTo(HaveOccurred())
	})
	runAs := func(ctx SpecContext, habit, spec string) *result.Report {
		GinkgoHelper()
		chosen := options()
		chosen.Launcher = subject.Command{Args: []string{sockets, habit}}
		return run(ctx, spec, chosen)
	}

	It("has its watches swept, and passes if it is correct", func(ctx SpecContext) {
		report := runAs(ctx, "correct", applied+"\n sweep: [hold, relist]")
		expectPassed(report)
		for _, family := range []string{"hold", "relist"} {
			Expect(report.Runs).To(ContainElement(And(HaveField("Family", family), HaveField("Fired", Not(BeEmpty())))))
		}
	})

	It("is caught in a hot loop", func(ctx SpecContext) {
		Expect(messages(runAs(ctx, "hot-loop", applied).Findings)).To(ConsistOf(HavePrefix("hot-loop: ")))
	})

	It("shows a dropped reconcile to a 408, where its client hides a 500", func(ctx SpecContext) {
		failing := func(status string) string {
			return "\n steps: [{fault: {type: error, status: " + status + ", match: {verb: patch}}}, " + apply + "]" + copied
		}
		expectPassed(runAs(ctx, "no-retry", failing("500")))
		Expect(messages(runAs(ctx, "no-retry", failing("408")).Findings)).To(HaveLen(1))
	})
})
