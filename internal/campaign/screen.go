package campaign

import (
	"context"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// A suspect costs about as much as a live pass saves. So a family in which they outnumber the passes is made cold, but for one run in so many.
const (
	suspectCost = 8
	mostDebt    = 4 * suspectCost
)

// coldPasses is how many runs of a written scenario pass cold before any is made live. A race at start-up needs several tries.
const coldPasses = 8

// sharedWith returns what a run has in common with the scenario's live clusters, or nil if it cannot be made on one.
// It cannot under a strict deadline, where a timer that is left from an earlier run would pass for promptness.
func (c *campaign) sharedWith(name string, spec scenario.Spec) *run.Shared {
	if c.Cold || c.Alone || !c.isVirtual() || c.Follow != nil || c.Keep != nil || c.Hold != nil || c.effective(spec).Within.Duration > 0 {
		return nil
	}
	// A fresh controller reads the given objects as it starts. A live one that only polls may not before the first step.
	if known := c.known(name); known.watches && known.shared.Fits(spec) {
		return known.shared
	}
	return nil
}

// tryLive calls attempt if a run can be made live, and its family still gains by that. It reports whether the result stands.
func (c *campaign) tryLive(name, family string, spec scenario.Spec, attempt func() (stands bool)) (stands bool) {
	charge := func(cost int) (debt int) {
		c.learn(name, func(k *knowledge) { debt = max(k.debts[family]+cost, 0); k.debts[family] = debt })
		return debt
	}
	if c.sharedWith(name, spec) == nil || charge(-1) >= mostDebt {
		return false
	}
	if stands = attempt(); stands {
		charge(-suspectCost)
	} else {
		charge(suspectCost)
	}
	return stands
}

// screen makes a run live, unless seen is one, and returns the verdict if that stands: it passes, or shows only what cold runs have proven.
func (c *campaign) screen(ctx context.Context, planned plan.Run, req request, seen *judge.Observation) *verdict {
	v := verdict{run: planned, seen: seen}
	stands := c.tryLive(planned.Scenario, planned.CoverageFamily(), planned.Spec, func() bool {
		var err error
		if v.goal, err = c.screeningGoal(ctx, planned); err != nil || v.goal.BaselineFailed {
			return false
		}
		if req.Goal, req.live = v.goal, true; seen == nil {
			v.seen, err = c.execute(ctx, planned.Scenario, planned.Spec, req)
		}
		// A timer that has come to the rescue may be left from an earlier run.
		if err != nil || v.seen.Delay != nil || v.seen.Missing != nil {
			return false
		}
		v = c.judged(ctx, v)
		return len(v.seen.Unfired) == 0 && c.findings.areProven(v.Failures)
	})
	if !stands {
		return nil
	}
	return &v
}

// screeningGoal is the run's goal, in which a live run may stand in for a baseline that has yet to be made.
func (c *campaign) screeningGoal(ctx context.Context, planned plan.Run) (judge.Goal, error) {
	if planned.Spec.Baseline != nil {
		spec := planned.BaselineSpec()
		made, _, _ := c.baselineFor(planned.Scenario, spec).get()
		if standIn, found := c.standIns.Load(plan.Digest(spec)); found && made < once {
			planned.Spec.Baseline = nil
			goal, err := c.goal(ctx, planned, once)
			goal.Baseline = standIn.(*judge.Observation)
			return goal, err
		}
	}
	return c.goal(ctx, planned, c.depthToStart(planned))
}
