package campaign_test

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("Running a scenario", func() {
	DescribeTable("raises no alarm about a correct controller", func(ctx context.Context, habit string) {
		patient := options(habit)
		patient.Within = 5 * time.Second
		expectPassed(run(ctx, bothOrders, patient))
	},
		Entry("that sleeps inside a reconcile", "sleeps"),
		Entry("that passes through another state in each pass", "announces"),
		Entry("that polls in place of watching", "polls"),
		Entry("that writes a heartbeat", "heartbeat"),
		Entry("that makes random names and values", "random"),
	)

	DescribeTable("makes one finding of", func(ctx context.Context, habit, expect string, wanted string) {
		report := run(ctx, bothOrders+expect, options(habit))
		Expect(messages(report.Findings)).To(ConsistOf(MatchRegexp(wanted)))
		Expect(report.ExitStatus()).To(Equal(result.ExitFindings))
	},
		Entry("a slow hot loop", "spins", "", `^hot-loop: Its own writes: .*ConfigMap default/copy has data.count rewritten`),
		Entry("a state that does not hold", "relapses", expectCopy, `^wedged: .*spoilt`),
		Entry("a value that each restart replaces", "regenerates", "", `^violation: Restart: .*Each restart .* data.password`),
		Entry("a panic", "panics", "", `(?s)^crash: .*the Secret is too much.*goroutine`),
		Entry("an exit", "quits", "", `^crash: .*exit status 0`),
		Entry("a broken never rule", "plain", `
 never: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "0"}}}]`, `^violation: .*Fails in 1 of 2 orders`),
	)

	It("tells slow from stuck, and gives the time", func(ctx context.Context) {
		watchful := options("dawdles")
		watchful.Horizon = time.Minute
		report := run(ctx, bothOrders+expectCopy, watchful)
		Expect(messages(report.Findings)).To(ConsistOf(MatchRegexp(`^slow: .*recovers by itself after \d+`)))
	})

	It("finds a lost trigger with no expectation, keeps the Secret out of it, and replays it", func(ctx context.Context) {
		report := run(ctx, bothOrders, options("blind"))
		Expect(messages(report.Findings)).To(ConsistOf(MatchRegexp(
			`^lost-trigger: .*Secret default/value was created at step 2.*Fails in 1 of 2 orders: whenever Secret \S*value comes after`)))
		Expect(json.Marshal(report)).To(And(ContainSubstring("read the value [redacted]"), Not(ContainSubstring("hunter2"))))

		replay := testobj.Load(testobj.File("replay.yaml", string(report.Findings[0].ReplayFile)))
		accepting := options("blind")
		accepting.Accept = map[string]string{report.Findings[0].ID: "known"}
		again := runScenario(ctx, replay, accepting)
		Expect(again.Findings).To(BeEmpty())
		Expect(again.Accepted).To(ConsistOf(HaveField("Reason", "known")))
		expectPassed(runScenario(ctx, replay, options("plain")))
	})

	It("does not pass a run whose fault never fired", func(ctx context.Context) {
		report := run(ctx, `
 steps: [{fault: {type: error, match: {verb: delete, kind: Pod}}}, {apply: `+source+`}]`, options("plain"))
		Expect(report.Runs).To(ConsistOf(HaveField("Message", ContainSubstring("never fired"))))
		Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	})

	It("falls back to one job when controllers collide on a port", func(ctx context.Context) {
		port, err := proc.FreePort()
		Expect(err).NotTo(HaveOccurred())
		// On a virtual clock so few runs go one at a time anyway.
		overlapping := options("plain", fmt.Sprintf("127.0.0.1:%d", port))
		overlapping.Clock = result.RealClock
		report := run(ctx, bothOrders+expectCopy, overlapping)
		expectPassed(report)
		Expect(report.Warnings).To(ConsistOf(ContainSubstring("{port}")))
	})

	It("reports what the budget left out", func(ctx context.Context) {
		hasty := options("plain")
		hasty.Budget = time.Nanosecond
		report := run(ctx, bothOrders, hasty)
		Expect(report.Summary).To(Equal(result.Summary{LeftOut: 2}))
		Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	})
})

var _ = It("A failure that shows only once is a note, but fails its own replay file", func(ctx context.Context) {
	blindOnce := func() campaign.Options {
		once := options()
		once.Launcher = subject.Command{Args: []string{"sh", "-c", `mkdir "$1/was" && exec "$0" blind; exec "$0" plain`, quirk, GinkgoT().TempDir()}}
		once.Jobs, once.Within = 1, time.Second
		return once
	}
	first := run(ctx, "\n steps: [{apply: "+source+"}, {apply: "+value+"}]"+expectCopy, blindOnce())
	Expect(messages(first.Findings)).To(BeEmpty())
	Expect(first.Notes).To(ConsistOf(HaveField("Rule", "race")))

	replay := testobj.Load(testobj.File("replay.yaml", string(first.Notes[0].ReplayFile)))
	Expect(runScenario(ctx, replay, blindOnce()).Findings).To(ConsistOf(HaveField("ID", first.Notes[0].ID)))
})
