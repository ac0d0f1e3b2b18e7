package campaign

import (
	"context"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
)

// maxWrongSetUps is how many runs are ended for their set-up. That is evidence enough, and each costs a deadline.
const maxWrongSetUps = 3

func (c *campaign) checksSetUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wrongSetUps < maxWrongSetUps
}

// fileSetUp notes what went wrong before a run's first step.
func (c *campaign) fileSetUp(ctx context.Context, e *entry, v verdict) {
	c.mu.Lock()
	c.wrongSetUps++
	c.mu.Unlock()
	c.note(e, v, v.Failures)
	c.startFollowUps(ctx, v.seen, nil)
}

// startOf returns the reference run if it ends, with no restart, in the state that a run's set-up calls for.
func (c *campaign) startOf(ctx context.Context, run plan.Run) *judge.Observation {
	if c.exploration == nil || len(run.Spec.Steps) == 0 || !c.exploration.GivesAll(run.Spec) {
		return nil
	}
	reference := c.exploration.Reference()
	seen, _ := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), once)
	if !isClean(seen, c.noise(reference.Scenario, reference.Spec)) {
		return nil
	}
	return seen
}
