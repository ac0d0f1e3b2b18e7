package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// base is a run without a fault, and what it showed if faults are to be planned from it.
type base struct {
	plan.Run
	seen    *judge.Observation
	hasNote bool
}

// recorded returns a base as it is to be planned from, by all that is now known to vary.
func (c *campaign) recorded(b base) plan.Base {
	return plan.Base{Run: b.Run, Seen: b.seen.Recording(c.noise(b.Scenario, b.Spec))}
}

func (c *campaign) isBase(run plan.Run) bool { return c.Bases == nil || c.Bases(run) }

// baseOf returns a run with what it showed, if it converges without a fault and so is worth trying with one.
func (c *campaign) baseOf(ctx context.Context, run plan.Run) base {
	v := c.judgeBase(ctx, run, once)
	if len(spoilers(v)) > 0 && v.seen.Completed() && !v.seen.Waited {
		// A pause may have been taken for the end, and a fault that stops the controller there would then pass.
		v = c.judgeBase(ctx, run, patiently)
	}
	return baseFrom(run, v)
}

// spoilers returns the failures that leave the end state wrong.
func spoilers(v verdict) []*judge.Failure {
	return slices.DeleteFunc(slices.Clone(v.Failures), (*judge.Failure).LeavesEndStateRight)
}

func baseFrom(run plan.Run, v verdict) base {
	b := base{Run: run}
	v.Failures = spoilers(v)
	if v.seen == nil || v.Fails() || len(v.Failures) > 0 && !isClean(v.seen, v.goal.Noise) {
		return b
	}
	b.seen, b.hasNote = v.seen, len(v.Failures) > 0
	// The same steps are the baseline of each fault, whatever a fresh create makes of them.
	for _, place := range v.LeftToHistory(len(run.Spec.Steps) > 1) {
		b.Spec.Compare.Ignore = append(slices.Clip(b.Spec.Compare.Ignore), scenario.Ignore{Object: plan.RefTo(place.Alias), Field: place.Field})
	}
	return b
}

func (c *campaign) judgeBase(ctx context.Context, run plan.Run, wanted depth) (v verdict) {
	v.run = run
	v.seen, _ = c.baselineRun(ctx, run.Scenario, plan.Plain(run.Spec), wanted)
	if v.goal, _ = c.goal(ctx, run, wanted); v.seen == nil {
		return v
	}
	return c.judged(ctx, v)
}
