package campaign

import (
	"context"
	"errors"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

var errNoBaseline = errors.New("its baseline reached no state to compare with, so nothing says that it ended well")

// lacksEvidence returns what keeps a run that showed no failure from passing, or nil.
// An exploration has the evidence of its reference run, and an expectation says what the work is.
func (c *campaign) lacksEvidence(v verdict) error {
	if lack := judge.PreviousShowsWork(v.seen); lack != nil {
		// One message serves all upgrades, or each would be listed with its own log.
		c.previousLack.CompareAndSwap(nil, lack)
		return c.previousLack.Load()
	}
	isStated := v.run.Spec.StatesOutcome()
	if !isStated && v.LostItsBaseline() {
		return errNoBaseline
	}
	if c.exploration != nil {
		return nil
	}
	// A replay file keeps only the expectation that was missed. That something is gone is true of a dead controller too.
	lack := judge.ShowsWork(v.seen, v.goal.Baseline)
	if lack != nil && (!isStated || lack.Lack == judge.WroteNothing && judge.IsID(v.run.Scenario)) {
		return lack
	}
	return nil
}

// insist gives a run that has not failed the tries that its spec asks for, and a controller that has shown no work
// its whole deadline.
func (c *campaign) insist(ctx context.Context, planned plan.Run, req request, v verdict) (_ verdict, err error) {
	req.planned = false
	_, isIdle := errors.AsType[*judge.NoEvidence](c.lacksEvidence(v))
	if isIdle && !v.seen.Waited && v.seen.Upgrade == nil {
		if v.goal.Baseline == nil {
			req.Pace = run.Patient
			v, err = c.makeConfirmed(ctx, planned, req)
		} else if v, err = c.rejudge(ctx, v, patiently); err == nil {
			v, err = c.confirm(ctx, planned, req, v)
		}
	}
	req.Pace = run.Normal
	for try := 1; try < planned.Spec.Tries && err == nil && !v.Fails() && c.lacksEvidence(v) == nil; try++ {
		v, err = c.makeConfirmed(ctx, planned, req)
	}
	return v, err
}

// keepsEvidence reports whether a simpler run can still pass once the bug is fixed. Where the bug itself keeps the
// controller from its work, that takes all the objects.
func keepsEvidence(simpler verdict, original plan.Run) bool {
	return simpler.run.Spec.StatesOutcome() || judge.ShowsWork(simpler.seen, simpler.goal.Baseline) == nil ||
		plan.CountObjects(simpler.run.Spec) == plan.CountObjects(original.Spec)
}
