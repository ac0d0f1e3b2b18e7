package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// maxWrongSetUps is how many runs are ended for their set-up. That is evidence enough, and each costs a deadline.
const maxWrongSetUps = 3

// verdict is a run, what it showed, and how it was judged.
type verdict struct {
	judge.Verdict
	run  plan.Run
	seen *judge.Observation
	goal judge.Goal
	// isCutShort says that the run did not wait out its deadline, since its cause was known.
	isCutShort bool
}

// makePlanned carries out a planned run and files its outcome. It returns the verdict if that is a live one.
func (c *campaign) makePlanned(ctx context.Context, e *entry) (live *verdict) {
	planned := e.Unfolded()
	req := request{planned: !c.isReference(e.Run), Options: run.Options{JudgesMissingObjects: !e.Derived}}
	if e.Patient {
		req.Pace = run.Patient
	}
	if c.wants(e.Run) {
		req.shownAs = e.ID
	}
	// A run with no steps is about the start, which a live controller has behind it.
	if !e.isBase && !e.Patient && len(planned.Spec.Steps) > 0 {
		live, e.tried = c.screen(ctx, planned, req, e.tried), nil
	}
	var v verdict
	var err error
	if live != nil {
		v = *live
	} else {
		v, err = c.makeCold(ctx, e, req)
	}
	if err == nil && !v.Fails() {
		v, err = c.insist(ctx, planned, req, v)
	}
	if err == nil {
		if c.record(e, v); !v.Fails() && v.seen.Missing == nil {
			err = c.lacksEvidence(v)
		}
	}
	switch {
	case err == nil && v.seen.Missing != nil:
		c.fileMissingObject(ctx, e, v)
	case err == nil && len(v.Failures) > 0:
		c.file(ctx, e, v)
	case ctx.Err() == nil:
		c.conclude(e, v, err)
	}
	return live
}

// makeCold files by itself what goes wrong before the first step, and then makes the run without that check.
func (c *campaign) makeCold(ctx context.Context, e *entry, req request) (verdict, error) {
	req.ChecksSetUp = c.wrongSetUps.Load() < maxWrongSetUps
	v, err := c.makeUnlessExplained(ctx, e.Unfolded(), req)
	if err != nil || !v.seen.AtSetUp {
		return v, err
	}
	c.wrongSetUps.Add(1)
	c.findings.note(e, v, v.Failures)
	c.startFollowUps(ctx, v.seen)
	req.ChecksSetUp = false
	return c.makeConfirmed(ctx, e.Unfolded(), req)
}

// file notes the failures of a planned run, and looks into those that are new.
func (c *campaign) file(ctx context.Context, e *entry, v verdict) {
	c.findings.note(e, v, v.Failures)
	outcome, told := result.Passed, v.Failures[0]
	if i := slices.IndexFunc(v.Failures, func(f *judge.Failure) bool { return !f.Note }); i >= 0 {
		outcome, told = result.Failed, v.Failures[i]
	}
	message := told.Tell()
	switch {
	case v.seen.Live:
		message = told.Title() + "." // Nothing has learnt the values of its Secrets.
	case v.isCutShort:
		message += " The run did not wait out its deadline, since others had with the same failure."
	}
	c.finish(e, outcome, message)
	c.startFollowUps(ctx, v.seen)
}

// conclude sorts out a run that showed no failure.
func (c *campaign) conclude(e *entry, v verdict, err error) {
	_, isBadInput := errors.AsType[*scenario.Error](err)
	switch {
	case errors.Is(err, errOverBudget):
		c.leaveOut(e, outOfBudget, err.Error())
	case e.Derived && run.NeedsWebhook(err):
		c.leaveOut(e, impossible, "a step needs a webhook while the controller is down")
	case e.Derived && run.BlamesSteps(err):
		c.leaveOut(e, impossible, "the steps cannot be taken: "+err.Error())
	case e.Derived && (errors.Is(err, errNoBaseline) || errors.Is(err, errNoStandby)):
		c.leaveOut(e, impossible, err.Error())
	case isBadInput:
		c.abort(err)
		c.leaveOut(e, impossible, err.Error())
	case err != nil:
		c.finish(e, result.Inconclusive, err.Error())
	default:
		c.passIfInjected(e, v)
	}
}

func (c *campaign) passIfInjected(e *entry, v verdict) {
	for _, fault := range v.seen.Unfired {
		if e.Family == plan.FamilySoak && len(v.seen.Fired) > 0 {
			break // One fault may spare the request that another waits for.
		}
		if e.Derived {
			c.leaveOut(e, impossible, "the controller did not make the request again, so the fault was not injected")
			return
		}
		if !fault.Optional {
			c.finish(e, result.Inconclusive, fmt.Sprintf("a planned fault never fired: %s", fault))
			return
		}
	}
	c.learn(e.Scenario, func(k *knowledge) {
		if k.passing == nil && !v.seen.Live {
			k.passing = v.seen.Events
		}
		if k.passes++; k.passes == coldPasses && c.exploration == nil {
			k.shared = run.Share(plan.Plain(v.run.Spec))
		}
	})
	c.finish(e, result.Passed, "")
}
