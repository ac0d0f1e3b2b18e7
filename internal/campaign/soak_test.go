package campaign_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A soak", func() {
	// soak makes the plan's errors too.
	soak := func(ctx context.Context, habit string, span time.Duration, sequences ...int) *result.Report {
		GinkgoHelper()
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		soaking := options(habit)
		soaking.Only = func(run plan.Run) bool { return run.Matches(plan.FamilySoak) || run.Matches("*/500 on *") }
		soaking.Soak, soaking.Sequences = span, sequences
		report, err := campaign.Explore(ctx, exploration, soaking)
		Expect(err).NotTo(HaveOccurred())
		return report
	}

	It("finds a bug that no single error shows, and shrinks it to the fault that is its cause", func(ctx context.Context) {
		report := soak(ctx, "tires", 0, 6)
		Expect(report.Findings).To(ConsistOf(And(
			HaveField("Class", result.LostTrigger), HaveField("Runs", HaveEach(HavePrefix("soak "))),
			HaveField("Title", HavePrefix("Error on ")), HaveField("Steps", HaveExactElements(MatchRegexp(`, [23] times$`), ContainSubstring("Secret value"))))))
	})

	It("passes the same controller without the bug", func(ctx context.Context) {
		report := soak(ctx, "random", 2*time.Second)
		expectPassed(report)
		Expect(familiesOf(report)[plan.FamilySoak].Done).To(BeNumerically(">", 0))
	})
})
