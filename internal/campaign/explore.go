package campaign

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// Explore looks for bugs with nothing to go on but manifests. Its errors are those of [Run].
func Explore(ctx context.Context, exploration *plan.Exploration, options Options) (*result.Report, error) {
	return carryOut(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		c.gate.expectMany()
		exploration := c.chooseWorkloads(ctx, exploration)
		c.exploration, c.shrinker = exploration, exploration.Shrink
		reference := exploration.Reference()
		c.checkRules(reference.Spec)
		first := c.admit([]plan.Run{reference})
		for _, sentence := range exploration.Sampling() {
			c.warn(sentence)
		}

		seen, err := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), twice)
		patient := make(chan struct{})
		defer func() { <-patient }()
		go func() {
			defer close(patient)
			for _, e := range first {
				c.work(ctx, e)
			}
		}()
		if err == nil {
			seen, err = c.reviewReference(ctx, reference, seen)
		}
		switch {
		case err != nil:
			<-patient
			c.giveUp(reference, first, err)
			c.missedExploration()
		case seen == nil:
			c.missedExploration()
		default:
			c.exploreFrom(ctx, base{Run: reference, seen: seen}, patient)
			c.describeReference(ctx, reference)
		}
	})
}

// exploreFrom plans and makes all other runs, while the patient run of the reference is still waiting out its deadline.
func (c *campaign) exploreFrom(ctx context.Context, reference base, patient <-chan struct{}) {
	if c.Launcher.Traits().Untapped {
		c.warn("Errors, kills around writes, stale watches and late CRDs were not explored: they need the tap, and so a controller that runs as a process.")
	}
	c.withKnowledge(reference.Scenario, func(k *knowledge) { k.shared = run.Share(plan.Plain(reference.Spec)) })
	e, s := c.exploration, c.newScheduler()
	faults := newDeriver(s)
	faults.addStage(ctx, e.Arrivals(c.recorded(reference).Seen, c.Schedules))
	faults.strikeReference(ctx, reference)
	var searching sync.Once
	planChanges := func() {
		searching.Do(func() { s.searchEdits(ctx, c.recorded(reference)); faults.planTime(ctx) })
		faults.addStage(ctx, e.Later(c.recorded(reference).Seen, c.effective(reference.Spec).Within.Duration))
	}
	s.beside(func() {
		// Only the patient run can tell whether the quick ones saw all that the controller does. A short budget cannot wait for that.
		select {
		case <-patient:
		case <-c.quarterOfBudget():
			planChanges()
			<-patient
		}
		if !c.hasEnded(ctx) {
			if seen, _ := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), twice); isUsable(seen) {
				reference.seen = seen
			}
		}
		faults.strikeReference(ctx, reference)
		planChanges()
		faults.open(ctx)
	})
	s.run()
	faults.soak(ctx)
	if kinds := faults.sweeper.SampledKinds(); len(kinds) > 0 {
		c.warn("The controller handles many objects of these kinds at once, so the requests for only a sample were struck: " + strings.Join(kinds, ", ") + ".")
	}
}

// quarterOfBudget fires when that much is spent, and never if there is no budget.
func (c *campaign) quarterOfBudget() <-chan time.Time {
	if c.Budget == 0 {
		return nil
	}
	return time.After(time.Until(c.began.Add(c.Budget / 4)))
}

// missedExploration counts what would have followed a reference run that left nothing to explore from.
func (c *campaign) missedExploration() {
	for _, run := range c.exploration.Bases() {
		c.missedBase(run, append(run.Families(c.Launcher.Traits().Untapped), scenario.Sweep(run.CoverageFamily()))...)
	}
}

// giveUp makes the reference run inconclusive, in whichever shard this is.
func (c *campaign) giveUp(reference plan.Run, admitted []*entry, err error) {
	if len(admitted) == 0 {
		admitted = []*entry{{Run: reference}}
		c.planned = append(c.planned, admitted...)
	}
	c.conclude(admitted[0], verdict{}, err)
}
