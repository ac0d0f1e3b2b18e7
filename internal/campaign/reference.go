package campaign

import (
	"context"
	"errors"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

func (c *campaign) isReference(run plan.Run) bool { return c.exploration != nil && !run.Derived }

// reviewReference returns the observation to explore from: nil if the reference run has a finding
// that leaves nothing to explore, and an error if it cannot be judged.
func (c *campaign) reviewReference(ctx context.Context, reference plan.Run, seen *judge.Observation) (_ *judge.Observation, err error) {
	review := c.review(reference, seen)
	if seen.Completed() && review.Failing != "" {
		// It may only be slow to begin.
		if seen, err = c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), patiently); err != nil {
			return nil, err
		}
		review = c.review(reference, seen)
	}
	switch {
	case !seen.Completed():
		c.warn("Nothing more was explored, because the manifests fail in their given order. Fix that first.")
		c.stoppedAtReference = true
		return nil, nil
	case review.Failing != "":
		return nil, errors.New(review.Failing)
	}
	return seen, nil
}

// review keeps what the reference run reached, for the report.
func (c *campaign) review(reference plan.Run, seen *judge.Observation) judge.Review {
	review := judge.ReviewReference(reference.Spec, seen, c.noise(reference.Scenario, reference.Spec))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reference = &review.Reference
	return review
}

// describeReference goes by the most patient run that there has been.
func (c *campaign) describeReference(ctx context.Context, reference plan.Run) {
	if seen, _ := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), once); isUsable(seen) {
		for _, warning := range c.review(reference, seen).Warnings {
			c.warn(warning)
		}
	}
}

// baseOf returns a run with what it showed, if it converges without a fault and so is worth trying with one.
func (c *campaign) baseOf(ctx context.Context, run plan.Run) base {
	v := c.judgeBase(ctx, run, once)
	if len(v.Failures) > 0 && v.seen.Completed() && !v.seen.Waited {
		// A pause may have been taken for the end, and a fault that stops the controller there would then pass.
		v = c.judgeBase(ctx, run, patiently)
	}
	return baseFrom(run, v)
}

func baseFrom(run plan.Run, v verdict) base {
	b := base{Run: run}
	v.Failures = slices.DeleteFunc(slices.Clone(v.Failures), (*judge.Failure).LeavesEndStateRight)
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

// judgeBase keeps only the failures that spoil the end state.
func (c *campaign) judgeBase(ctx context.Context, run plan.Run, wanted depth) (v verdict) {
	v.seen, _ = c.baselineRun(ctx, run.Scenario, plan.Plain(run.Spec), wanted)
	v.goal, _ = c.goal(ctx, run, wanted)
	if v.seen != nil {
		v.run = run
		v = c.judged(ctx, v)
		v.Failures = slices.DeleteFunc(v.Failures, (*judge.Failure).LeavesEndStateRight)
	}
	return v
}
