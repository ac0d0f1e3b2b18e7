package campaign

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
)

// The times that a controller is given, unless the user says otherwise.
const (
	// ownTimers is how long it may take on a clock that costs nothing.
	ownTimers = 10 * time.Minute
	// realHorizon is that on the real one: long enough for the common requeue after 30 s.
	realHorizon = 33 * time.Second
	// day is how long a failure is watched. The first tick of the 10-hour resync may be skipped.
	day = 24 * time.Hour
	// runLength is when runs end whose steps take up to a minute. So all see the same time of day, at the end as at the start.
	runLength = ownTimers + time.Minute
	// repeatLead sets a baseline's repeat apart from it, so that what follows from the minute or the second is seen to vary.
	repeatLead = time.Minute + time.Second
	// laterStops is longer than a restart, and keeps clear of the minutes at which schedules act.
	laterStops = 4 * time.Minute
)

func (c *campaign) chooseClock() {
	switch traits := c.Launcher.Traits(); {
	case traits.Simulated:
	case c.Clock == result.RealClock:
		c.whyReal.Store(new(""))
	case c.Executor.Site().Dials == nil:
		c.useRealClock("only a bare API server that the harness starts can follow a virtual one")
	case !traits.Local || c.Manual != nil:
		c.useRealClock("the harness does not start the controller's process")
	case clock.Check() != nil:
		c.useRealClock(clock.Check().Error())
	}
}

// useRealClock reports whether the campaign can go on so.
func (c *campaign) useRealClock(reason string) bool {
	if c.Clock == result.VirtualClock {
		c.abort(scenario.Source{}.Errorf("a virtual clock is asked for, and there is none (--clock real does without): %s", reason))
		return false
	}
	c.whyReal.CompareAndSwap(nil, &reason)
	return true
}

// fallsBack reports whether an error has moved the campaign to the real clock.
func (c *campaign) fallsBack(err error) bool {
	unfit, isUnfit := errors.AsType[*subject.NeedsRealClock](err)
	return isUnfit && c.useRealClock(unfit.Reason)
}

// isVirtual reports whether processes are on a virtual clock, and waitsFree whether time costs nothing, as in a simulation too.
func (c *campaign) isVirtual() bool { return c.waitsFree() && !c.Launcher.Traits().Simulated }
func (c *campaign) waitsFree() bool { return c.whyReal.Load() == nil }

func (c *campaign) describeClock(report *result.Report) {
	if report.Clock = result.VirtualClock; !c.waitsFree() {
		report.Clock, report.WhyRealClock = result.RealClock, *c.whyReal.Load()
	}
}

// setTimes gives a run its deadlines and its clock. spec is effective.
func (c *campaign) setTimes(options *run.Options, spec scenario.Spec, isRepeat bool) {
	traits := c.Launcher.Traits()
	if options.Within = cmp.Or(spec.Within.Duration, traits.Prompt); spec.Within.Duration == 0 {
		options.Patience = ownTimers
		if !c.waitsFree() {
			options.Patience = min(ownTimers, c.horizon(spec))
		}
	}
	if traits.Simulated && options.Pace != run.Hurried {
		options.Horizon = c.horizon(spec)
	}
	if c.isVirtual() {
		// What is learnt of noise knows a run by its start.
		options.Start = c.began.Round(0).Add(time.Duration(c.executions.Add(1)))
		if options.End = options.Start.Add(runLength); isRepeat {
			options.Start = options.Start.Add(-repeatLead)
		}
	}
}

func (c *campaign) horizon(spec scenario.Spec) time.Duration {
	if c.Launcher.Traits().Simulated {
		return cmp.Or(c.Horizon, spec.Horizon.Duration, day)
	}
	return cmp.Or(c.Horizon, spec.Horizon.Duration, realHorizon)
}

// watchForADay finds out when a stuck controller would recover. Timers do much in a day, so nothing else rests on that run.
func (c *campaign) watchForADay(ctx context.Context, q *followUp) {
	c.findings.mu.Lock()
	w, isSlow := q.best, q.slow != nil
	c.findings.mu.Unlock()
	if !c.isVirtual() || isSlow || !w.failure.IsAboutState() || !w.seen.Waited || w.seen.Relapsed || w.seen.Passage != nil || c.Horizon > 0 || ctx.Err() != nil {
		return
	}
	goal := w.goal
	if goal.Only = nil; goal.Baseline == nil && len(w.seen.End.Misses) == 0 {
		goal.Baseline = w.seen
	}
	for _, place := range w.failure.Places() {
		goal.Only = append(goal.Only, *plan.RefTo(place.Alias))
	}
	req := request{Options: run.Options{Goal: goal, Horizon: day}, teachesNothing: true}
	c.scheduler.confirm(func() {
		if seen, err := c.execute(ctx, w.run.Scenario, w.run.Spec, req); err == nil {
			c.findings.locked(func() { q.recovery = judge.Recovery(seen) })
		}
	})
}
