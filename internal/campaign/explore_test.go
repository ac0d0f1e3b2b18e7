package campaign_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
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
		Expect(report.Findings[0].Title).To(HavePrefix("Secret created late: ConfigMap "))
		Expect(report.Findings[0].Steps).To(HaveLen(1))
		Expect(len(report.Findings[0].Runs)).To(BeNumerically(">", 2))
	})

	It("accepts a finding by its ID, and warns of an entry that is no ID and of one that matched nothing", func(ctx context.Context) {
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		accepting := options("blind")
		accepting.Accept = map[string]string{
			"lost-trigger-secret-created-late-be77c0533e": "Known.", "lost-trigger-secret-930a": "Known.", "crash-stop-0123456789": "Fixed long ago.",
		}
		report, err := campaign.Explore(ctx, exploration, accepting)
		Expect(err).NotTo(HaveOccurred())
		Expect(messages(report.Findings)).To(BeEmpty())
		Expect(report.Accepted).To(ConsistOf(HaveField("Reason", "Known.")))
		Expect(report.Warnings).To(ConsistOf(
			HavePrefix("lost-trigger-secret-930a is accepted, but"), HaveSuffix("did not occur: crash-stop-0123456789.")))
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

	It("on the real clock, waits out a failure only until its cause is known", func(ctx context.Context) {
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		errorsOnly := options("swallows")
		errorsOnly.Clock = result.RealClock
		errorsOnly.Jobs, errorsOnly.Only = 2, func(run plan.Run) bool { return run.Family == "error" }
		report, err := campaign.Explore(ctx, exploration, errorsOnly)
		Expect(err).NotTo(HaveOccurred())

		isCutShort := HaveField("Message", ContainSubstring("did not wait out its deadline"))
		var cutShort []result.Run
		Expect(report.Runs).To(ContainElement(isCutShort, &cutShort))
		for _, run := range cutShort {
			Expect(run.Outcome).To(Equal(result.Failed))
			Expect(report.Runs).To(ContainElement(And(HaveField("Finding", run.Finding), Not(isCutShort))))
		}
	})

	It("does not pass a controller that wrote nothing", func(ctx context.Context) {
		report := explore(ctx, "idle")
		Expect(report.Runs).To(ConsistOf(HaveField("Message", ContainSubstring("wrote nothing at all"))))
		Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	})
})
