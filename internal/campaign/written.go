package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// ExploreTests looks for bugs around tests that were written for one order and no fault. It runs them, then
// the orders of the scenarios derived from them, then the tests under faults. Its errors are those of [Run].
func ExploreTests(ctx context.Context, tests, derived []*scenario.Scenario, options Options) (*result.Report, error) {
	return conduct(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		if c.refuses(tests) {
			return
		}
		var written, reordered []plan.Run
		for _, s := range tests {
			orders, _ := plan.Orders(s, c.Seed)
			written = append(written, orders...)
		}
		for _, s := range derived {
			orders, _ := plan.Orders(s, c.Seed)
			for _, run := range orders {
				run.Derived, run.Patient = true, false
				reordered = append(reordered, run)
			}
		}
		c.work(ctx, c.admit(slices.Concat(written, reordered)))

		families := []scenario.Sweep{scenario.SweepDown, scenario.SweepError, scenario.SweepKill, scenario.SweepHold}
		if c.Launcher.Traits().Untapped {
			c.warn("Errors, kills around writes and stale watches were not explored: they need the tap, and so a subject that runs as a process.")
			families = []scenario.Sweep{scenario.SweepDown, scenario.SweepRestart}
		}
		for _, run := range written {
			if c.overBudget() {
				c.warn("The budget ran out before all faults were planned. More was left out than is listed.")
				return
			}
			c.work(ctx, c.admit(c.sweep(ctx, run, families)))
		}
	})
}
