package campaign

import (
	"context"
	"errors"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
)

const stoppedAtReference = "Nothing more was explored, because the manifests fail in their given order. Fix that first."

func (c *campaign) isReference(run plan.Run) bool { return c.exploration != nil && !run.Derived }

// reviewReference returns the observation to explore from: nil if the reference run has a finding
// that leaves nothing to explore, and an error if it cannot be judged.
func (c *campaign) reviewReference(ctx context.Context, reference plan.Run, seen *judge.Observation) (_ *judge.Observation, err error) {
	review := c.review(reference, seen)
	if seen.Completed() && review.Failing != "" {
		// It may only be slow to begin.
		if seen, err = c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), patiently); err != nil {
			return nil, err
		}
		review = c.review(reference, seen)
	}
	switch {
	case !seen.Completed():
		c.warn(stoppedAtReference)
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
	if seen, _ := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), once); isUsable(seen) {
		for _, warning := range c.review(reference, seen).Warnings {
			c.warn(warning)
		}
	}
}

// baseOf returns a run with what it showed, if it converges without a fault and so is worth trying with one.
func (c *campaign) baseOf(ctx context.Context, run plan.Run) plan.Base {
	base := plan.Base{Run: run}
	seen, _ := c.observed(ctx, base.Scenario, plan.Plain(base.Spec), once)
	goal, _ := c.goal(ctx, base.Run, once)
	if seen == nil {
		return base
	}
	failures := slices.DeleteFunc(judge.Judge(base.Spec, seen, goal).Failures, (*judge.Failure).LeavesEndStateRight)
	switch {
	case len(failures) == 0:
		base.Seen = seen
	case !(judge.Verdict{Failures: failures}).Fails() && isClean(seen, goal.Noise):
		// Its end state depends on history, so a subject that misses part of that may rightly end elsewhere.
		base.Seen, base.Spec.Compare.HistoryDependent = seen, slices.ContainsFunc(failures, restsOnBaseline)
	}
	return base
}
