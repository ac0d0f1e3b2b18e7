package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/execute"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// Run carries out scenarios. An error is bad input or a machine that cannot run a server; the report is then partial.
func Run(ctx context.Context, scenarios []*scenario.Scenario, options Options) (*result.Report, error) {
	return conduct(ctx, "run", options, func(ctx context.Context, c *campaign) {
		if c.refuses(scenarios) {
			return
		}
		var runs []plan.Run
		type swept struct {
			written  plan.Run
			families []scenario.Sweep
			runs     []plan.Run
		}
		var sweeps []*swept
		for _, s := range scenarios {
			orders, total := plan.Orders(s, c.Seed)
			if total.Cmp(big.NewInt(int64(len(orders)))) > 0 {
				c.warn(fmt.Sprintf("%s has %s orders; a sample of %d is run, chosen by --seed.", s.Metadata.Name, approximately(total), len(orders)))
			}
			runs = append(runs, orders...)
			if len(s.Spec.Sweep) > 0 {
				sweeps = append(sweeps, &swept{written: orders[0], families: s.Spec.Sweep})
			}
		}
		entries := c.admit(runs)
		planned := make(chan struct{})
		go func() {
			defer close(planned)
			inParallel(c.Jobs, sweeps, func(s *swept) { s.runs = c.sweep(ctx, s.written, s.families) })
		}()
		c.work(ctx, entries)
		<-planned
		var derived []plan.Run
		for _, s := range sweeps {
			derived = append(derived, s.runs...)
		}
		c.work(ctx, c.admit(derived))
	})
}

// refuses ends the campaign if a scenario is to blame for what this subject and cluster cannot do.
// Other refusals leave only the runs concerned unjudged.
func (c *campaign) refuses(scenarios []*scenario.Scenario) bool {
	for _, s := range scenarios {
		if err, isInput := errors.AsType[*scenario.Error](execute.Supports(c.Launcher, c.Pool.Site(), s.Spec)); isInput {
			c.abort(err)
			return true
		}
	}
	return false
}

// sweep derives the faulted runs of a scenario from a run of its written order.
func (c *campaign) sweep(ctx context.Context, written plan.Run, families []scenario.Sweep) (runs []plan.Run) {
	seen, _ := c.observed(ctx, written.Scenario, plan.Plain(written.Spec), twice)
	sweeper := plan.Sweeper{Noise: c.noise(written.Scenario, written.Spec)}
	if !isClean(seen, sweeper.Noise) {
		if ctx.Err() == nil {
			c.warn(fmt.Sprintf("The sweep of %s was not run, because its steps do not pass even without a fault.", written.Scenario))
		}
		return nil
	}
	for _, family := range families {
		points := sweeper.Sweep(plan.Base{Run: written, Seen: seen}, family)
		if len(points) == 0 {
			c.warn(fmt.Sprintf("The %s sweep of %s found nothing to strike during its steps.", family, written.Scenario))
		}
		runs = append(runs, points...)
	}
	return runs
}

func approximately(n *big.Int) string { return new(big.Float).SetInt(n).Text('g', 9) }
