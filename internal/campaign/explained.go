package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
)

// makeUnlessExplained is makeConfirmed, except that an exploration's run with a fault does not wait out a failure that others have.
// Such a run can only add to the count of a finding that stands: if it shows anything else, it is made again in full.
func (c *campaign) makeUnlessExplained(ctx context.Context, planned plan.Run, req request) (verdict, error) {
	if c.exploration == nil || planned.Family == "" || planned.Patient || c.isVirtual() {
		return c.makeConfirmed(ctx, planned, req)
	}
	var symptom string
	var isCutShort bool
	hasty := req
	hasty.Explained = func(shown string) bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		symptom = planned.Family + " " + shown
		isCutShort = c.areExplained(c.explained[symptom])
		return isCutShort
	}
	v, err := c.makeOnce(ctx, planned, hasty)
	if err != nil {
		return v, err
	}
	c.mu.Lock()
	v.isCutShort = isCutShort && c.areExplained(v.Failures)
	if !isCutShort && symptom != "" && v.Fails() {
		c.explained[symptom] = v.Failures
	}
	c.mu.Unlock()
	switch {
	case v.isCutShort:
		return v, nil
	case isCutShort:
		req.planned = false
		return c.makeConfirmed(ctx, planned, req)
	}
	return c.confirm(ctx, planned, req, v)
}

// areExplained reports whether there are failures, and each has been seen before and belongs to a finding
// that has stayed stuck in a repeat and is not accepted. The caller holds the lock.
func (c *campaign) areExplained(failures []*judge.Failure) bool {
	isOpen := func(f *judge.Failure) bool {
		return !slices.ContainsFunc(c.groups(), func(g group) bool {
			_, all := c.followUpsOf(g)
			return slices.Contains(g.sightings, c.sightings[f.ID()]) && c.Accept[g.ID] == "" && isBorneOut(all)
		})
	}
	return len(failures) > 0 && !slices.ContainsFunc(failures, isOpen)
}
