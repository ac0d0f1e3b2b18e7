package campaign_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testobj"
)

var _ = Describe("Exploring", func() {
	explore := func(ctx context.Context, habit string) *result.Report {
		GinkgoHelper()
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		report, err := campaign.Explore(ctx, exploration, options(habit))
		Expect(err).NotTo(HaveOccurred())
		return report
	}

	It("merges all that a missing watch breaks into one finding of one step", func(ctx context.Context) {
		report := explore(ctx, "blind")
		Expect(messages(report.Findings)).To(ConsistOf(MatchRegexp(`^lost-trigger: .*does not watch the kind Secret`)))
		Expect(report.Findings[0].ID).To(Equal("lost-trigger-secret-930a"), "users store IDs, so they must not change")
		Expect(report.Findings[0].Steps).To(HaveLen(1))
		Expect(len(report.Findings[0].Runs)).To(BeNumerically(">", 2))
	})

	It("finds nothing in a correct controller with random names, under every family of faults", func(ctx context.Context) {
		report := explore(ctx, "random")
		expectPassed(report)
		for _, family := range []string{"", "down", "relist", "error", "kill", "hold"} {
			Expect(report.Runs).To(ContainElement(HaveField("Family", family)))
		}
		Expect(report.Runs).To(ContainElement(HaveField("ID", "everything before the start")))
		for _, family := range report.Coverage {
			Expect(family).To(And(HaveField("Done", family.Planned), HaveField("Estimated", false)))
		}
	})

	It("does not pass a controller that wrote nothing", func(ctx context.Context) {
		report := explore(ctx, "idle")
		Expect(report.Runs).To(ConsistOf(HaveField("Message", ContainSubstring("wrote nothing at all"))))
		Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	})
})
