package campaign

import (
	"context"
	"slices"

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
func (c *campaign) sharedWith(name string, spec scenario.Spec) (shared *run.Shared) {
	if c.Cold || c.Alone || !c.isVirtual() || c.Follow != nil || c.Keep != nil || c.Hold != nil || c.effective(spec).Within.Duration > 0 {
		return nil
	}
	c.withKnowledge(name, func(k *knowledge) { shared = k.shared })
	if !shared.Fits(spec) {
		return nil
	}
	return shared
}

func (c *campaign) canBeLive(name string, spec scenario.Spec) bool {
	return c.sharedWith(name, spec) != nil
}

// screen makes a run live, and reports whether that verdict stands: it passes, or shows only what cold runs have proven.
func (c *campaign) screen(ctx context.Context, planned plan.Run, req request) (v verdict, stands bool) {
	if planned.Patient || !c.canBeLive(planned.Scenario, planned.Spec) || !c.charge(planned.Scenario, planned.CoverageFamily(), -1) {
		return v, false
	}
	var err error
	if v.goal, err = c.screeningGoal(ctx, planned); err != nil || v.goal.BaselineFailed {
		return v, false
	}
	v.run, req.Goal = planned, v.goal
	req.trusts = func(seen *judge.Observation) bool {
		v.Verdict = judge.Judge(planned.Spec, seen, v.goal)
		// A timer that has come to the rescue may be left from an earlier run.
		stands = seen.Delay == nil && seen.Missing == nil && c.areProven(v.Failures)
		return stands
	}
	if v.seen, err = c.execute(ctx, planned.Scenario, planned.Spec, req); err == nil && stands && v.NeedsDetour() {
		v = c.judged(ctx, v)
	}
	if err != nil || !stands || len(v.seen.Unfired) > 0 || !c.areProven(v.Failures) {
		c.charge(planned.Scenario, planned.CoverageFamily(), suspectCost)
		return v, false
	}
	c.charge(planned.Scenario, planned.CoverageFamily(), -suspectCost)
	return v, true
}

// charge changes the debt of a family, and reports whether it is still worth screening.
func (c *campaign) charge(name, family string, cost int) (isWorthIt bool) {
	c.withKnowledge(name, func(k *knowledge) {
		k.debts[family] = max(k.debts[family]+cost, 0)
		isWorthIt = k.debts[family] < mostDebt
	})
	return isWorthIt
}

// areProven reports whether cold runs have shown each of the failures, and all but the notes in a repeat too.
func (c *campaign) areProven(failures []*judge.Failure) bool {
	return !slices.ContainsFunc(failures, func(f *judge.Failure) bool {
		c.mu.Lock()
		isNew := c.sightings[f.ID()] == nil
		c.mu.Unlock()
		return isNew || c.isUnconfirmed(f)
	})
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
