package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// Run carries out scenarios. An error is bad input or a machine that cannot run a server; the report is then partial.
func Run(ctx context.Context, scenarios []*scenario.Scenario, options Options) (*result.Report, error) {
	return carryOut(ctx, "run", options, func(ctx context.Context, c *campaign) {
		scenarios := slices.Clone(scenarios)
		for i, s := range scenarios {
			scenarios[i] = c.withFallback(ctx, s)
		}
		if c.refuses(scenarios) {
			return
		}
		runs, sweeps := c.orders(scenarios)
		if len(runs) > fewRuns || len(sweeps) > 0 {
			c.capacity.expectsMany.Store(true)
		}
		c.runAndSweep(ctx, runs, sweeps)
	})
}

// Orders is what [Run] lists of scenarios that have no sweep. It needs no launcher and no pool.
func Orders(scenarios []*scenario.Scenario, options Options) *result.Report {
	c := newCampaign(options)
	runs, _ := c.orders(scenarios)
	report := &result.Report{Shard: c.Shard, Warnings: c.warnings}
	for _, e := range c.admit(0, runs...) {
		report.LeftOut = append(report.LeftOut, result.Run{ID: e.ID})
	}
	return report
}

func (c *campaign) orders(scenarios []*scenario.Scenario) (runs []plan.Run, sweeps []sweep) {
	for _, s := range scenarios {
		c.checkRules(s.Spec)
		orders, total := plan.Orders(s, c.Seed)
		if total.Cmp(big.NewInt(int64(len(orders)))) > 0 {
			c.warn(fmt.Sprintf("%s has %s orders; a sample of %d is run, chosen by --seed.", s.Metadata.Name, approximately(total), len(orders)))
		}
		runs = append(runs, orders...)
		if len(s.Spec.Sweep) > 0 {
			sweeps = append(sweeps, sweep{orders[0], s.Spec.Sweep})
		}
	}
	return runs, sweeps
}

// sweep is a scenario's written order, and the families of faults to derive from it.
type sweep struct {
	written  plan.Run
	families []scenario.Sweep
}

func (c *campaign) runAndSweep(ctx context.Context, runs []plan.Run, sweeps []sweep) {
	defer c.scheduler.pause()()
	c.enqueue(ctx, 0, runs...)
	for i, sweep := range sweeps {
		if !c.isBase(sweep.written) {
			continue
		}
		// Reading a trace takes turns with the families, and uses up none of theirs.
		c.scheduler.add(plan.Run{Family: "trace"}, func() {
			if c.hasEnded(ctx) {
				c.missedBase(sweep.written, sweep.families...)
				return
			}
			c.reachedBase(c.enqueue(ctx, 1+i, c.faultsOf(ctx, sweep.written, sweep.families)...), sweep.families...)
		})
	}
}

// refuses ends the campaign if a scenario is to blame for what this controller and cluster cannot do.
// Other refusals leave only the runs concerned unjudged.
func (c *campaign) refuses(scenarios []*scenario.Scenario) bool {
	for _, s := range scenarios {
		if err, isInput := errors.AsType[*scenario.Error](run.Supports(c.Launcher, c.Executor.Site(), s.Spec)); isInput {
			c.abort(err)
			return true
		}
	}
	return false
}

// faultsOf derives the faulted runs of a scenario from a run of its written order.
func (c *campaign) faultsOf(ctx context.Context, written plan.Run, families []scenario.Sweep) (runs []plan.Run) {
	seen, _ := c.baselineRun(ctx, written.Scenario, plan.Plain(written.Spec), twice)
	if !isClean(seen, c.noise(written.Scenario, written.Spec)) {
		if ctx.Err() == nil {
			c.warn(fmt.Sprintf("The sweep of %s was not run, because its steps do not pass even without a fault.", written.Scenario))
		}
		return nil
	}
	var sweeper plan.Sweeper
	recorded := c.recorded(base{Run: written, seen: seen})
	for _, family := range families {
		points := sweeper.Sweep(recorded, family)
		if len(points) == 0 {
			c.warn(fmt.Sprintf("The %s sweep of %s found no place for a fault during its steps.", family, written.Scenario))
		}
		runs = append(runs, points...)
	}
	return runs
}

func approximately(n *big.Int) string { return new(big.Float).SetInt(n).Text('g', 9) }
