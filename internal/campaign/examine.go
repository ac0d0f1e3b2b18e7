package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/execute"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// verdict is a run, what it showed, and how it was judged.
type verdict struct {
	run     plan.Run
	seen    *judge.Observation
	goal    judge.Goal
	failure *judge.Failure
}

// examine carries out a planned run and files its outcome.
func (c *campaign) examine(ctx context.Context, e *entry) {
	hunch := &hunch{start: func(symptom string) *repeat { return c.repeatEarly(ctx, e.Run, symptom) }}
	req := request{planned: true, Options: execute.Options{Waiting: hunch.waiting}}
	if e.Patient {
		req.Pace = execute.Patient
	}
	v, err := c.try(ctx, e.Run, req)
	early := hunch.end()
	if err == nil {
		e.outcome.Fired, e.outcome.Seconds = v.seen.Fired, max(v.seen.End.At, v.seen.Settled.At).Seconds()
	}
	if err == nil && v.failure != nil {
		c.file(ctx, e, v, early)
		return
	}
	early.cancel()
	if ctx.Err() == nil {
		outcome, message := c.outcomeOf(e.Run, v, err)
		c.finish(e, outcome, message)
	}
}

// outcomeOf sorts out a run that showed no failure.
func (c *campaign) outcomeOf(run plan.Run, v verdict, err error) (result.Outcome, string) {
	var badInput *scenario.Error
	var notStarted *execute.NotStarted
	switch {
	case errors.Is(err, errOverBudget):
		return result.Skipped, err.Error()
	case errors.Is(err, errServerDied), errors.As(err, &notStarted):
		return result.Inconclusive, err.Error()
	case err != nil && run.Derived && strings.Contains(err.Error(), "failed calling webhook"):
		return result.Skipped, "a step needs a webhook while the subject is down"
	case err != nil && run.Derived:
		return result.Skipped, "the steps cannot be taken: " + err.Error()
	case errors.As(err, &badInput):
		c.abort(err)
		return result.Skipped, err.Error()
	case err != nil:
		return result.Inconclusive, err.Error()
	}
	for _, fault := range v.seen.Unfired {
		if run.Derived {
			return result.Skipped, "the subject did not make the request again, so the fault had nothing to strike"
		}
		if !fault.Optional {
			return result.Inconclusive, fmt.Sprintf("a planned fault never fired: %s", fault)
		}
	}
	c.knowing(run.Scenario, func(k *knowledge) {
		if k.passing == nil {
			k.passing = v.seen.Events
		}
	})
	return result.Passed, ""
}

// try executes a run and judges it. Before it lets a failure stand, it rules out
// what else could explain it: values that vary by themselves, and a subject that was only taking its time.
func (c *campaign) try(ctx context.Context, run plan.Run, req request) (verdict, error) {
	v, err := c.attempt(ctx, run, req)
	for _, wanted := range []depth{twice, patiently} {
		if err != nil || v.failure == nil || c.isConfirmed(v.failure) {
			break
		}
		if c.depthBehind(v) >= wanted {
			v, err = c.rejudge(ctx, v, wanted)
		}
		if err == nil && v.failure != nil && isPremature(v) {
			req.Pace, req.planned = execute.Patient, false
			v, err = c.attempt(ctx, run, req)
		}
	}
	return v, err
}

// isPremature reports whether a run failed without having had the time, or while it waited for what turned out to be noise.
func isPremature(v verdict) bool {
	if !v.seen.Completed() || v.failure.Proven || v.seen.Relapsed {
		return false
	}
	waitedForNoise := v.seen.Watched > 0 && len(v.seen.End.Misses) == 0 && len(v.failure.Compared) == 0
	return !v.seen.Waited || waitedForNoise
}

// depthBehind says how well the baseline must be known for a failure to stand.
func (c *campaign) depthBehind(v verdict) depth {
	var movesLate bool
	c.knowing(v.run.Scenario, func(k *knowledge) { movesLate = k.movesLate })
	switch f := v.failure; {
	case v.goal.Baseline == nil || len(f.Compared) == 0:
		return once
	case f.Doubt != "", f.IsStuck() && !movesLate:
		return twice
	}
	return patiently
}

// attempt executes a run once, and judges it.
func (c *campaign) attempt(ctx context.Context, run plan.Run, req request) (v verdict, err error) {
	v.run = run
	// Expectations are goal enough to start with, so the first attempt need not wait for its baseline.
	deferred := len(run.Spec.Expect) > 0 && req.planned && !run.Derived
	if !deferred {
		if req.Goal, err = c.goal(ctx, run, c.depthToStart(run)); err != nil {
			return v, err
		}
	}
	if v.seen, err = c.observe(ctx, run.Scenario, run.Spec, req); err != nil {
		return v, err
	}
	if run.Family == "" && c.exploration != nil && req.Pace != execute.Hurried {
		// Faults will be derived from these steps, and compared with them.
		c.baselineFor(run.Scenario, plan.Plain(run.Spec)).offer(once, v.seen, nil)
	}
	if deferred && (!v.seen.Completed() || len(v.seen.End.Misses) > 0) {
		v.goal = judge.Goal{Noise: c.noise(run.Scenario, run.Spec)}
		v.failure = judge.Judge(run.Spec, v.seen, v.goal)
		return v, nil
	}
	return c.rejudge(ctx, v, once)
}

// depthToStart spares a scenario's first runs from waiting out the deadline for values that vary by themselves.
func (c *campaign) depthToStart(run plan.Run) (wanted depth) {
	c.knowing(run.Scenario, func(k *knowledge) {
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
	v.failure = judge.Judge(v.run.Spec, v.seen, v.goal)
	if v.failure != nil && c.exploration != nil && !c.CachedLookupsFail && slices.ContainsFunc(v.run.Spec.Steps, failsCachedLookup) {
		v.failure.Doubt = "A lookup in a synced cache rarely fails."
	}
	return v, nil
}

func failsCachedLookup(step scenario.Step) bool {
	return step.Fault != nil && step.Fault.Match.From != ""
}
