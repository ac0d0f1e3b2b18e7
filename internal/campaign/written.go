package campaign

import (
	"context"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// ExploreTests looks for bugs around tests that were written for one order and no fault. It runs them, the
// orders of the scenarios derived from them, and the tests under faults. Its errors are those of [Run].
func ExploreTests(ctx context.Context, tests, derived []*scenario.Scenario, options Options) (*result.Report, error) {
	return carryOut(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		if c.refuses(tests) {
			return
		}
		c.shrinker = plan.ShrinkTest
		families := []scenario.Sweep{scenario.SweepDown, scenario.SweepError, scenario.SweepKill, scenario.SweepHold}
		if c.Launcher.Traits().Untapped {
			c.warn("Errors, kills around writes and stale watches were not explored: they need the tap, and so a controller that runs as a process.")
			families = []scenario.Sweep{scenario.SweepDown, scenario.SweepRestart}
		}
		var runs []plan.Run
		var sweeps []sweep
		for _, s := range tests {
			c.checkRules(s.Spec)
			orders, _ := plan.Orders(s, c.Seed)
			runs = append(runs, orders...)
			for _, written := range orders {
				sweeps = append(sweeps, sweep{written, families})
			}
		}
		for _, s := range derived {
			runs = append(runs, plan.Reorders(s, c.Seed)...)
		}
		c.runAndSweep(ctx, runs, sweeps)
	})
}
