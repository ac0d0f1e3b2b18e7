package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
)

var errNoStandby = errors.New("a second replica cannot start beside the first")

// effective fills in the deadline that a flag gives.
func (c *campaign) effective(spec scenario.Spec) scenario.Spec {
	if c.exploration == nil || spec.Within.Duration == 0 {
		spec.Within.Duration = cmp.Or(c.Within, spec.Within.Duration)
	}
	return spec
}

// request is one execution of a spec.
type request struct {
	run.Options
	// planned says that it is a run of the plan, which yields to the budget.
	planned bool
	// inFull says that a trial is not to be hurried if it is live.
	live, inFull bool
	// startsEarlier says that it is the repeat of a baseline, and teachesNothing that no other run is to be judged by what it shows.
	startsEarlier, teachesNothing bool
	// shownAs is the ID under which it is followed, if runs are.
	shownAs string
}

// yields reports whether the deadline of the budget ends it, since no verdict and no person waits for it.
func (r request) yields() bool {
	return (r.planned || r.Pace == run.Hurried || r.teachesNothing) && r.Hold == nil && r.Ask == nil
}

// execute executes a spec and learns from it. A restart takes time, in which a timer may be due
// anyway. So what rests on one at a stop has to show at a slightly later stop too.
func (c *campaign) execute(ctx context.Context, name string, spec scenario.Spec, req request) (*judge.Observation, error) {
	seen, err := c.executeWithRetry(ctx, name, spec, req)
	if err != nil || !seen.RestsOnRestart() {
		return seen, err
	}
	req.StopsLater, req.planned, req.shownAs = laterStops, false, ""
	again, err := c.executeWithRetry(ctx, name, spec, req)
	if err != nil || again.End.At > seen.End.At+judge.Leeway || again.Completed() {
		return again, err
	}
	return seen, nil
}

// executeWithRetry tries again where the harness or the machine has failed.
func (c *campaign) executeWithRetry(ctx context.Context, name string, spec scenario.Spec, req request) (*judge.Observation, error) {
	if req.Launcher == nil {
		req.Launcher = c.Launcher
	}
	if err := run.Supports(req.Launcher, c.Executor.Site(), spec); err != nil {
		return nil, err
	}
	if port := run.FixedWebhookPort(c.Launcher, spec); port != 0 && !c.capacity.isSerial.Swap(true) && c.capacity.jobs > 1 && c.Manual == nil {
		c.warn(fmt.Sprintf("Runs go one at a time, because every controller serves its webhooks on port %d. "+
			"Pass {webhookPort} to the flag that sets it to run them side by side.", port))
	}
	if c.Follow != nil && req.shownAs != "" {
		var end func()
		req.Listen, end = c.follow(req.shownAs)
		defer end()
	}
	if req.yields() {
		var release func()
		ctx, release = c.budget.bound(ctx)
		defer release()
	}
	for retried := false; ; req.planned = false {
		wasAlone := c.capacity.isSerial.Load() || c.capacity.jobs == 1
		seen, err := c.executeOnce(ctx, name, spec, req)
		notStarted, _ := errors.AsType[*run.NotStarted](err)
		switch unavailable, isUnavailable := errors.AsType[noServer](err); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case isUnavailable:
			c.abort(unavailable.error)
		case err == nil, errors.Is(err, errOverBudget), errors.Is(err, run.ErrHeld), run.BlamesSteps(err), req.live:
		case c.fallsBack(err):
			continue
		case notStarted == nil && !retried:
			// The harness or the machine has failed, which says nothing of the controller.
			retried = true
			continue
		case notStarted != nil && c.exploration != nil && spec.Subject.Replicas != c.exploration.Reference().Spec.Subject.Replicas:
			return nil, fmt.Errorf("%w: %s", errNoStandby, notStarted.Reason)
		case notStarted != nil && notStarted.PortInUse && !wasAlone:
			c.capacity.isSerial.Store(true)
			c.warn("Runs go one at a time, because two controllers wanted the same port. " +
				"Put {port} in each address that the controller listens on, as in 127.0.0.1:{port}, to run them side by side.")
			continue
		case notStarted != nil && !notStarted.IsPrevious:
			c.learn(name, func(k *knowledge) {
				if !k.started {
					k.notStarted = err
				}
			})
		}
		return seen, err
	}
}

func (c *campaign) executeOnce(ctx context.Context, name string, spec scenario.Spec, req request) (*judge.Observation, error) {
	known := c.known(name)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case req.planned && c.budget.isSpent():
		return nil, errOverBudget
	case known.notStarted != nil:
		return nil, known.notStarted
	}
	job := Job{Spec: c.effective(spec), Options: req.Options, Shared: c.sharedWith(name, spec), Live: req.live}
	job.Live = job.Live && job.Shared != nil // The clock may have turned real.
	job.Goal.Noise, job.KnownToStart, job.PutsOff = c.noise(name, spec), known.started, known.putsOff
	job.Experiments, job.Masker = c.Experiments, &c.secrets.Masker
	if c.setTimes(&job.Options, job.Spec, req.startsEarlier); req.planned && req.Pace == run.Normal {
		job.Steady = known.steady
	}
	c.secrets.learn(spec)
	seen, err := c.Executor.Execute(ctx, job)
	if err == nil && ctx.Err() == nil {
		c.pace.add(seen.Took)
		c.learn(name, func(k *knowledge) {
			if c.untested.learn(seen); !req.teachesNothing && !seen.Live {
				k.add(seen)
			}
		})
	}
	return seen, err
}
