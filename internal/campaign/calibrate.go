package campaign

import (
	"context"
	"errors"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
)

func (c *campaign) isReference(run plan.Run) bool { return c.exploration != nil && !run.Derived }

// calibrate makes the reference run, and learns from it what varies by itself. It has no observation if there is nothing to explore from.
func (c *campaign) calibrate(ctx context.Context, exploration *plan.Exploration) base {
	c.chooseCluster(ctx, exploration)
	c.shrinker = c.exploration.Shrink
	reference := c.exploration.Reference()
	c.checkRules(reference.Spec)
	own := c.admit(0, reference)
	for _, sentence := range c.exploration.Sampling() {
		c.warn(sentence)
	}
	seen, err := c.referenceRun(ctx)
	if err == nil {
		seen, err = c.reviewReference(ctx, reference, seen)
	}
	for _, e := range own {
		if seen != nil && c.isVirtual() {
			c.scheduler.add(e.Run, func() { c.work(ctx, e) })
		} else if c.work(ctx, e); seen != nil {
			// On the real clock only this run is patient. If it has shown more than its baseline, that has been made again.
			if better, _ := c.referenceRun(ctx); isUsable(better) {
				seen = better
			}
		}
	}
	if err == nil {
		return base{Run: reference, seen: seen}
	}
	// It is inconclusive in whichever shard this is.
	if len(own) == 0 {
		own = []*entry{{Run: reference}}
		c.planned = append(c.planned, own...)
	}
	c.conclude(own[0], verdict{}, err)
	return base{Run: reference}
}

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
