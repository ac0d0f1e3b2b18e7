package campaign

import (
	"context"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// Explore looks for bugs with nothing to go on but manifests. Its errors are those of [Run].
func Explore(ctx context.Context, exploration *plan.Exploration, options Options) (*result.Report, error) {
	return carryOut(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		c.capacity.expectsMany.Store(true)
		reference := c.calibrate(ctx, exploration)
		if reference.seen == nil {
			c.missedExploration()
			return
		}
		faults := c.planFrom(ctx, reference)
		c.scheduler.wait()
		faults.soak(ctx)
		c.describeReference(ctx, reference.Run)
		if kinds := faults.sweeper.SampledKinds(); len(kinds) > 0 {
			c.warn("The controller handles many objects of these kinds at once, so faults were injected for only a sample: " + strings.Join(kinds, ", ") + ".")
		}
	})
}

// planFrom queues all that the reference run calls for. More follows from those runs as they end.
func (c *campaign) planFrom(ctx context.Context, reference base) *deriver {
	if c.Launcher.Traits().Untapped {
		c.warn("Errors, kills around writes, stale watches and late CRDs were not explored: they need the tap, and so a controller that runs as a process.")
	}
	defer c.scheduler.pause()()
	c.learn(reference.Scenario, func(k *knowledge) { k.shared = run.Share(plan.Plain(reference.Spec)) })
	faults, recorded := newDeriver(c), c.recorded(reference)
	faults.addStage(ctx, c.exploration.Arrivals(recorded.Seen, c.Schedules))
	faults.sweepReference(ctx, reference)
	c.searchEdits(ctx, recorded)
	faults.planTime(ctx)
	faults.addStage(ctx, c.exploration.Later(recorded.Seen, c.effective(reference.Spec).Within.Duration))
	return faults
}

// missedExploration counts what would have followed a reference run that left nothing to explore from.
func (c *campaign) missedExploration() {
	for _, run := range c.exploration.Bases() {
		c.missedBase(run, append(run.Families(c.Launcher.Traits().Untapped), scenario.Sweep(run.CoverageFamily()))...)
	}
}
