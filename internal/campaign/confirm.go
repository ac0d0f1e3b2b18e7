package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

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
		if err != nil || !slices.ContainsFunc(v.Failures, c.findings.isUnconfirmed) {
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
		return f.Proven || f.Note && f.Rule == judge.Rare().Name || !c.findings.isUnconfirmed(f)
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
	needed, movesLate := once, c.known(v.run.Scenario).movesLate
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
func (c *campaign) depthToStart(run plan.Run) depth {
	if !c.known(run.Scenario).repeated && len(run.Spec.Expect) == 0 {
		return twice
	}
	return once
}

func (c *campaign) rejudge(ctx context.Context, v verdict, wanted depth) (_ verdict, err error) {
	if v.goal, err = c.goal(ctx, v.run, wanted); err != nil {
		return v, err
	}
	return c.judged(ctx, v), nil
}

// judged judges a run against its goal and, where that leaves a doubt, against a variant of its steps.
func (c *campaign) judged(ctx context.Context, v verdict) verdict {
	v.Verdict = judge.Judge(v.run.Spec, v.seen, v.goal)
	consult := func(vary func(scenario.Spec) (scenario.Spec, bool), inGoal **judge.Observation) {
		if spec, possible := vary(v.run.Spec); possible {
			// The server may refuse the invented values, which leaves the verdict as it is.
			if variant, _ := c.baselineRun(ctx, v.run.Scenario, spec, once); isUsable(variant) {
				*inGoal = variant
				v.Verdict = judge.Judge(v.run.Spec, v.seen, v.goal)
			}
		}
	}
	if v.NeedsDetour() {
		consult(plan.Detour, &v.goal.Detour)
	}
	if v.NeedsSecondEdit {
		consult(plan.SecondEdit, &v.goal.SecondEdit)
	}
	return v
}
