package campaign

import (
	"context"
	"errors"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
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
		if seen, err = c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), patiently); err != nil {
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
	if seen, _ := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), once); isUsable(seen) {
		for _, warning := range c.review(reference, seen).Warnings {
			c.warn(warning)
		}
	}
}

// baseOf returns a run with what it showed, if it converges without a fault and so is worth trying with one.
func (c *campaign) baseOf(ctx context.Context, run plan.Run) base {
	b := base{Run: run, quiet: c.quiet(run.Scenario)}
	v := c.judgeBase(ctx, run, once)
	if v.Fails() && v.seen.Completed() && !v.seen.Waited {
		// A pause inside a reconcile may have been taken for the end.
		v = c.judgeBase(ctx, run, patiently)
	}
	switch {
	case v.seen == nil:
	case len(v.Failures) == 0:
		b.seen = v.seen
	case !v.Fails() && isClean(v.seen, v.goal.Noise):
		b.seen, b.Spec.Compare = v.seen, withoutHistory(b.Spec.Compare, v.Failures)
	}
	return b
}

// withoutHistory leaves out what a base's notes show to depend on history, since a controller that misses part of that may rightly end elsewhere.
func withoutHistory(compare scenario.Compare, notes []*judge.Failure) scenario.Compare {
	for _, note := range notes {
		for _, place := range note.Places() {
			switch {
			case !needsBaseline(note):
			case note.IsOnlyOfRecords():
				compare.Ignore = append(slices.Clip(compare.Ignore), scenario.Ignore{Object: plan.RefTo(place.Alias), Field: place.Field})
			default:
				compare.HistoryDependent = true
			}
		}
	}
	return compare
}

// judgeBase keeps only the failures that spoil the end state.
func (c *campaign) judgeBase(ctx context.Context, run plan.Run, wanted depth) (v verdict) {
	v.seen, _ = c.baselineRun(ctx, run.Scenario, plan.Plain(run.Spec), wanted)
	v.goal, _ = c.goal(ctx, run, wanted)
	if v.seen != nil {
		v.Failures = slices.DeleteFunc(judge.Judge(run.Spec, v.seen, v.goal).Failures, (*judge.Failure).LeavesEndStateRight)
	}
	return v
}
