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

// verdict is a run, what it showed, and how it was judged.
type verdict struct {
	judge.Verdict
	run  plan.Run
	seen *judge.Observation
	goal judge.Goal
	// isCutShort says that the run did not wait out its deadline, since its cause was known.
	isCutShort bool
}

// makePlanned carries out a planned run and files its outcome.
func (c *campaign) makePlanned(ctx context.Context, e *entry) {
	planned := e.Unfolded()
	repeater := &earlyRepeat{start: func(symptom string) *repeat { return c.repeatEarly(ctx, planned, symptom) }}
	req := request{planned: !c.isReference(e.Run), Options: run.Options{Waiting: repeater.waiting, JudgesMissingObjects: !e.Derived}}
	if e.Patient {
		req.Pace = run.Patient
	}
	if c.wants(e.Run) {
		req.shownAs = e.ID
	}
	var v verdict
	var err error
	isScreened := false
	if !e.isBase {
		v, isScreened = c.screen(ctx, planned, req)
	}
	if !isScreened {
		req.ChecksSetUp = c.checksSetUp()
		v, err = c.makeUnlessExplained(ctx, planned, req)
	} else if e.screened != nil {
		e.screened(v)
	}
	early := repeater.end()
	if err == nil && v.seen.AtSetUp {
		early.cancel()
		c.fileSetUp(ctx, e, v)
		early, req.ChecksSetUp, req.Waiting = nil, false, nil
		v, err = c.makeConfirmed(ctx, planned, req)
	}
	if err == nil && !v.Fails() {
		early.cancel()
		early = nil
		v, err = c.insist(ctx, planned, req, v)
	}
	if err == nil {
		if c.record(e, v); !v.Fails() && v.seen.Missing == nil {
			err = c.lacksEvidence(v)
		}
	}
	switch {
	case err == nil && v.seen.Missing != nil:
		early.cancel()
		c.fileMissingObject(ctx, e, v)
	case err == nil && len(v.Failures) > 0:
		c.file(ctx, e, v, early)
	default:
		early.cancel()
		if ctx.Err() == nil {
			c.conclude(e, v, err)
		}
	}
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
	case e.Derived && errors.Is(err, errNoBaseline):
		c.leaveOut(e, impossible, err.Error())
	case isBadInput:
		c.abort(err)
		c.leaveOut(e, impossible, err.Error())
	case err != nil:
		c.finish(e, result.Inconclusive, err.Error())
	default:
		c.passIfStruck(e, v)
	}
}

func (c *campaign) passIfStruck(e *entry, v verdict) {
	for _, fault := range v.seen.Unfired {
		if e.Family == plan.FamilySoak && len(v.seen.Fired) > 0 {
			break // One fault may spare the request that another waits for.
		}
		if e.Derived {
			c.leaveOut(e, impossible, "the controller did not make the request again, so the fault had nothing to strike")
			return
		}
		if !fault.Optional {
			c.finish(e, result.Inconclusive, fmt.Sprintf("a planned fault never fired: %s", fault))
			return
		}
	}
	c.withKnowledge(e.Scenario, func(k *knowledge) {
		if k.passing == nil && !v.seen.Live {
			k.passing = v.seen.Events
		}
		if k.passes++; k.passes == coldPasses && c.exploration == nil {
			k.shared = run.Share(plan.Plain(v.run.Spec))
		}
	})
	c.finish(e, result.Passed, "")
}

// makeConfirmed executes a run, judges it and confirms its failures.
func (c *campaign) makeConfirmed(ctx context.Context, planned plan.Run, req request) (verdict, error) {
	v, err := c.makeOnce(ctx, planned, req)
	if err != nil {
		return v, err
	}
	return c.confirm(ctx, planned, req, v)
}

// confirm rules out what else could explain a failure: values that vary by themselves, and a controller that was only taking its time.
func (c *campaign) confirm(ctx context.Context, planned plan.Run, req request, v verdict) (_ verdict, err error) {
	for _, wanted := range []depth{twice, patiently} {
		if err != nil || !slices.ContainsFunc(v.Failures, c.isUnconfirmed) {
			break
		}
		earlier := v
		if c.depthBehind(v) >= wanted {
			v, err = c.rejudge(ctx, v, wanted)
		}
		if err != nil && ctx.Err() != nil && !c.isPremature(earlier) {
			// It has had its whole deadline, so an interrupt must not make it vanish.
			return earlier, nil
		}
		if err == nil && c.isPremature(v) {
			req.Pace, req.planned = run.Patient, false
			v, err = c.makeOnce(ctx, planned, req)
		}
	}
	return v, err
}

// isPremature reports whether a run failed without having had the time, or while it waited for what turned out to be noise.
func (c *campaign) isPremature(v verdict) bool {
	open := slices.DeleteFunc(slices.Clone(v.Failures), func(f *judge.Failure) bool {
		return f.Proven || f.Note && f.Rule == judge.Rare().Name || !c.isUnconfirmed(f)
	})
	if len(open) == 0 || !v.seen.Completed() || v.seen.Relapsed {
		return false
	}
	waitedForNoise := v.seen.Watched > 0 && len(v.seen.End.Misses) == 0 && !slices.ContainsFunc(v.Failures, needsBaseline)
	return !v.seen.Waited || waitedForNoise
}

func needsBaseline(f *judge.Failure) bool { return len(f.Compared) > 0 }

// depthBehind says how well the baseline must be known for the failures to stand.
func (c *campaign) depthBehind(v verdict) depth {
	var movesLate bool
	c.withKnowledge(v.run.Scenario, func(k *knowledge) { movesLate = k.movesLate })
	needed := once
	for _, f := range v.Failures {
		switch {
		case !needsBaseline(f):
		case f.Note, f.IsStuck() && !movesLate, v.seen.Virtual:
			needed = twice
		default:
			return patiently
		}
	}
	return needed
}

// makeOnce executes a run once, and judges it. If its set-up goes wrong, the verdict is on a run that has no steps.
func (c *campaign) makeOnce(ctx context.Context, planned plan.Run, req request) (v verdict, err error) {
	v.run = planned
	// Expectations are goal enough to start with, so the first attempt need not wait for its baseline.
	deferred := len(planned.Spec.Expect) > 0 && req.planned && !planned.Derived
	if !deferred {
		if req.Goal, err = c.goal(ctx, planned, c.depthToStart(planned)); err != nil {
			return v, err
		}
	}
	if v.seen, err = c.execute(ctx, planned.Scenario, planned.Spec, req); err != nil {
		return v, err
	}
	if v.seen.AtSetUp {
		v.run = c.exploration.Preexisting()[0]
	} else if planned.Family == "" && c.exploration != nil && req.Pace != run.Hurried {
		// Faults will be derived from these steps, and compared with them.
		c.baselineFor(planned.Scenario, plan.Plain(planned.Spec)).offer(once, v.seen, nil)
	}
	if deferred && (!v.seen.Completed() || len(v.seen.End.Misses) > 0) {
		v.goal = judge.Goal{Noise: c.noise(planned.Scenario, planned.Spec)}
		v.Verdict = judge.Judge(planned.Spec, v.seen, v.goal)
		return v, nil
	}
	return c.rejudge(ctx, v, once)
}

// depthToStart spares a scenario's first runs from waiting out the deadline for values that vary by themselves.
func (c *campaign) depthToStart(run plan.Run) (wanted depth) {
	c.withKnowledge(run.Scenario, func(k *knowledge) {
		if wanted = once; !k.repeated && len(run.Spec.Expect) == 0 {
			wanted = twice
		}
	})
	return wanted
}

func (c *campaign) rejudge(ctx context.Context, v verdict, wanted depth) (_ verdict, err error) {
	if v.goal, err = c.goal(ctx, v.run, wanted); err != nil {
		return v, err
	}
	return c.judged(ctx, v), nil
}

// judged judges a run against its goal and, if that leaves a doubt, against the same change made from other old values.
func (c *campaign) judged(ctx context.Context, v verdict) verdict {
	if v.Verdict = judge.Judge(v.run.Spec, v.seen, v.goal); !v.NeedsDetour() {
		return v
	}
	if spec, possible := plan.Detour(v.run.Spec); possible {
		// The server may refuse the invented values, which leaves the verdict as it is.
		if detour, _ := c.baselineRun(ctx, v.run.Scenario, spec, once); isUsable(detour) {
			v.goal.Detour = detour
			v.Verdict = judge.Judge(v.run.Spec, v.seen, v.goal)
		}
	}
	return v
}
