package campaign

import (
	"context"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// Explore looks for bugs with nothing to go on but manifests. Its errors are those of [Run].
func Explore(ctx context.Context, exploration *plan.Exploration, options Options) (*result.Report, error) {
	return conduct(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		c.exploration, c.shrinker = exploration, exploration.Shrink
		reference := exploration.Reference()
		first := c.admit([]plan.Run{reference})
		var patient sync.WaitGroup
		defer patient.Wait()

		seen, err := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), twice)
		patient.Go(func() { c.work(ctx, first) })
		if err == nil {
			seen, err = c.reviewReference(ctx, reference, seen)
		}
		switch {
		case err != nil:
			patient.Wait()
			c.giveUp(reference, first, err)
		case seen != nil:
			c.exploreFrom(ctx, plan.Base{Run: reference, Seen: seen}, &patient)
			c.describeReference(ctx, reference)
		}
	})
}

func (c *campaign) exploreFrom(ctx context.Context, reference plan.Base, patient *sync.WaitGroup) {
	e := c.exploration
	late := e.Late(reference.Seen)
	var ordering sync.WaitGroup
	orders := c.admit(slices.Concat(late, e.Orders(), e.Schedules(c.Schedules)))
	ordering.Go(func() { c.work(ctx, orders) })

	// Only the patient run can tell whether the quick ones saw all that the subject creates.
	patient.Wait()
	if seen, _ := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), twice); isUsable(seen) {
		reference.Seen = seen
	}
	changes := e.Changes(reference.Seen, c.noise(reference.Scenario, reference.Spec))
	c.work(ctx, c.admit(changes))
	ordering.Wait()

	var faulted []plan.Run
	changed := c.bases(ctx, changes)
	bases := slices.Concat(c.bases(ctx, []plan.Run{reference.Run}), c.bases(ctx, late), changed)
	sweeper := plan.Sweeper{Noise: c.noise(reference.Scenario, reference.Spec)}
	for _, base := range changed {
		faulted = append(faulted, plan.Unseen(base)...)
	}
	if c.Launcher.Traits().Untapped {
		c.warn("Errors, kills around writes, stale watches and late CRDs were not explored: they need the tap, and so a subject that runs as a process.")
		faulted = append(faulted, sweeper.Sweep(reference, scenario.SweepRestart)...)
	}
	for _, family := range []scenario.Sweep{scenario.SweepError, scenario.SweepKill, scenario.SweepHold} {
		for _, base := range bases {
			faulted = append(faulted, sweeper.Sweep(base, family)...)
		}
	}
	if c.overBudget() {
		c.warn("The budget ran out before the faults were planned: no error, kill, stale watch or change while the subject is down was tried. More was left out than is listed.")
	}
	within := c.effective(reference.Scenario, reference.Spec).Within.Duration
	c.work(ctx, c.admit(slices.Concat(faulted, e.LateCRDs(reference.Seen, within))))
}

// bases returns those of the runs that converge without a fault, and so are worth trying with one.
func (c *campaign) bases(ctx context.Context, runs []plan.Run) []plan.Base {
	bases := make([]*plan.Base, len(runs))
	for i, run := range runs {
		bases[i] = &plan.Base{Run: run}
	}
	inParallel(c.Jobs, bases, func(base *plan.Base) {
		if c.overBudget() || c.Bases != nil && !c.Bases(base.Run) {
			return
		}
		*base = c.baseOf(ctx, base.Run)
	})
	var converging []plan.Base
	for _, base := range bases {
		if base.Seen != nil {
			converging = append(converging, *base)
		}
	}
	return converging
}

// giveUp makes the reference run inconclusive, in whichever shard this is.
func (c *campaign) giveUp(reference plan.Run, admitted []*entry, err error) {
	if len(admitted) == 0 {
		admitted = []*entry{{Run: reference}}
		c.planned = append(c.planned, admitted...)
	}
	if admitted[0].group == nil {
		outcome, message := c.outcomeOf(reference, verdict{}, err)
		c.finish(admitted[0], outcome, message)
	}
}
