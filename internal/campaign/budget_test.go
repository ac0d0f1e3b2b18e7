package campaign_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// onFinished is told of each run's outcome.
type onFinished func(result.Run)

func (onFinished) Planned(int)               {}
func (onFinished) Phase(string)              {}
func (onFinished) Found(result.Finding)      {}
func (f onFinished) Finished(run result.Run) { f(run) }

func familiesOf(report *result.Report) map[string]result.Coverage {
	families := map[string]result.Coverage{}
	for _, coverage := range report.Coverage {
		families[coverage.Family] = coverage
	}
	return families
}

var _ = Describe("A plan that is cut short", func() {
	explore := func(ctx context.Context, options campaign.Options, manifests ...string) *result.Report {
		GinkgoHelper()
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(manifests...), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		report, err := campaign.Explore(ctx, exploration, options)
		Expect(err).NotTo(HaveOccurred())
		return report
	}

	It("has tried every family in its first runs, and says how much of each", func(ctx context.Context) {
		ctx, interrupt := context.WithCancel(ctx)
		defer interrupt()
		// With one job, no run overtakes another.
		oneByOne, finished := options("plain"), 0
		oneByOne.Jobs, oneByOne.Within = 1, time.Second
		oneByOne.Progress = onFinished(func(result.Run) {
			if finished++; finished == 14 {
				interrupt()
			}
		})
		report := explore(ctx, oneByOne, value, source)
		Expect(familiesOf(report)).To(HaveLen(10))
		done := 0
		for _, family := range report.Coverage {
			Expect(family.Done).To(BeNumerically(">", 0), family.Family)
			Expect(family.Done < family.Planned || family.Family == plan.FamilyRivals).To(BeTrue(), family.Family)
			done += family.Done
		}
		Expect(done).To(Equal(len(report.Runs)))
	})

	It("counts the faults whose bases it never reached, and says what it sampled", func(ctx context.Context) {
		manifests := []string{value, source}
		for i := range 40 {
			manifests = append(manifests, fmt.Sprintf("{kind: ConfigMap, metadata: {name: other-%d}, data: {k: v}}", i))
		}
		hasty := options("plain")
		hasty.Budget = time.Nanosecond
		report := explore(ctx, hasty, manifests...)
		Expect(report.Warnings).To(ContainElement(ContainSubstring("4 of 41 of the kind ConfigMap")))
		families := familiesOf(report)
		Expect(families["changes"]).To(And(HaveField("Done", 0), HaveField("Planned", BeNumerically(">", 10)), HaveField("Estimated", false)))
		for _, family := range []string{"down", "relist", "error", "kill", "hold"} {
			Expect(families[family]).To(And(HaveField("Planned", BeNumerically(">=", families["changes"].Planned)), HaveField("Estimated", true)))
		}
	})

	It("ends a run that would outlast the deadline, and leaves it out", func(ctx context.Context) {
		hasty := options("plain")
		hasty.Budget, hasty.Clock = 10*time.Second, result.RealClock
		report := run(ctx, `
 steps: [{apply: `+value+`}, {apply: `+source+`}, {wait: 1h}]`+expectCopy, hasty)
		Expect(report.LeftOut).To(ConsistOf(HaveField("Message", "the budget ran out")))
		Expect(report).To(And(HaveField("Interrupted", false), WithTransform((*result.Report).ExitStatus, Equal(result.ExitInconclusive))))
	})

	It("counts the sweep of a scenario that it never began", func(ctx context.Context) {
		hasty := options("plain")
		hasty.Budget = time.Nanosecond
		Expect(run(ctx, bothOrders+"\n sweep: [kill]", hasty).Coverage).To(HaveExactElements(
			result.Coverage{Family: "orders", Planned: 2}, result.Coverage{Family: "kill", Planned: 1, Estimated: true}))
	})
})
