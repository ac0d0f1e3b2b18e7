package campaign_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("Screening on a live cluster", func() {
	BeforeEach(func() {
		if err := clock.Check(); err != nil {
			Skip("it needs the virtual clock: " + err.Error())
		}
	})
	lenient := func(habit string, families ...string) campaign.Options {
		o := options(habit)
		o.Within, o.Horizon = 0, 0
		if len(families) > 0 {
			o.Only = func(run plan.Run) bool { return slices.Contains(families, run.CoverageFamily()) }
		}
		return o
	}
	explore := func(ctx context.Context, o campaign.Options) *result.Report {
		GinkgoHelper()
		exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(value, source), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		report, err := campaign.Explore(ctx, exploration, o)
		Expect(err).NotTo(HaveOccurred())
		return report
	}
	live := func(report *result.Report) []result.Run {
		return slices.DeleteFunc(slices.Clone(report.Runs), func(run result.Run) bool { return !run.Live })
	}
	ids := func(report *result.Report) (all []string) {
		for _, finding := range report.Findings {
			all = append(all, finding.ID)
		}
		return all
	}

	It("passes a correct controller under every family of faults, most of them live", func(ctx context.Context) {
		report := explore(ctx, lenient("random", "down", "relist", "error", "kill", "hold"))
		expectPassed(report)
		for _, family := range []string{"down", "relist", "error", "kill", "hold"} {
			Expect(live(report)).To(ContainElement(HaveField("Family", family)))
		}
		Expect(len(live(report))).To(BeNumerically(">", len(report.Runs)/2))
	})

	It("finds what cold runs find, and tells of it by a cold run", func(ctx context.Context) {
		cold := lenient("swallows", "error")
		cold.Cold = true
		want, got := explore(ctx, cold), explore(ctx, lenient("swallows", "error"))
		Expect(live(want)).To(BeEmpty())
		Expect(ids(got)).To(And(Not(BeEmpty()), ConsistOf(ids(want))))
		for _, finding := range got.Findings {
			Expect(finding.Failing[0]).To(And(HaveField("Type", trace.Lifecycle), HaveField("Text", "the controller starts"), HaveField("Step", 0)))
		}
	})

	It("raises no alarm over what only its earlier runs have made the controller do", func(ctx context.Context) {
		o := lenient("tires", "error")
		o.Jobs = 1
		report := explore(ctx, o)
		expectPassed(report)
		Expect(len(live(report))).To(And(BeNumerically(">", 0), BeNumerically("<", len(report.Runs))))
	})

	It("gives up its servers to those who wait for one", func(ctx context.Context) {
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		o := lenient("plain", "down", "changes")
		o.Pool = cluster.NewPool(provider, 1)
		DeferCleanup(o.Pool.Close)
		report := explore(ctx, o)
		expectPassed(report)
		Expect(live(report)).NotTo(BeEmpty())
	})

	Context("the orders of a scenario", func() {
		other := `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}}`
		orders := fmt.Sprintf(`
 steps: [{anyOrder: [{apply: %s}, {apply: %s}, `+other+`, `+other+`]}]`, value, source, "a", "b") + expectCopy

		It("once several have passed cold", func(ctx context.Context) {
			report := run(ctx, orders, lenient("plain"))
			expectPassed(report)
			Expect(len(live(report))).To(And(BeNumerically(">", 0), BeNumerically("<=", 24-8)))
		})

		It("never under a strict deadline", func(ctx context.Context) {
			strict := lenient("plain")
			strict.Within = 3 * time.Second
			Expect(live(run(ctx, orders, strict))).To(BeEmpty())
		})
	})
})
