package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

const (
	// fixLimit is how long a restarted controller is given to fix a wrong state.
	fixLimit = 5 * time.Second
	// afterRestart is how long one is given to change a right state, or to change it back.
	afterRestart = time.Second
	// longestRecordedWait is how far ahead a time that the controller has recorded is waited for.
	longestRecordedWait = 2 * time.Minute
)

// diagnoser finds out whether more time or a restart changes the state.
type diagnoser struct {
	*world
	controller *controller
	wait       *waiter
	loops      *loopFinder
	observer   *observer
	roles      *roleTester
	holder     *holder
}

// diagnose runs the experiments that class a failure: more time, then a restart.
// A run that has met its target gets the restart too, which must change nothing.
func (d *diagnoser) diagnose(ctx context.Context, want target, met bool, from time.Duration) (err error) {
	if !d.seen.Relapsed {
		if d.seen.End, _, err = d.observer.look(ctx, want); err != nil {
			return err
		}
	}
	d.seen.Settled = d.seen.End
	if !met {
		d.note("the deadline has passed")
		if err := d.holder.offer(ctx, nil); err != nil {
			return err
		}
	}
	// The last stop of a passTime has had its restart.
	if d.seen.Relapsed || !d.controller.isActive() || d.IdleTimeout > 0 || met && d.seen.Passage != nil {
		return nil
	}
	waives := d.roles.isWorthTrying(met)
	switch {
	case met && waives:
		err = d.restartWhenIdle(ctx, want)
	case met:
		err = d.restartUnlessSteady(ctx, want)
	default:
		err = d.watchAndRestart(ctx, want, from)
	}
	if err != nil || !waives {
		return err
	}
	return d.roles.tryOnState(ctx, want, met)
}

func (d *diagnoser) watchAndRestart(ctx context.Context, want target, from time.Duration) error {
	if horizon := d.horizon(from); d.now() < horizon {
		if late, err := d.observer.await(ctx, want, horizon); err != nil || late {
			d.seen.Late = d.now() - from
			return d.takeSettled(ctx, want, err)
		}
	}
	d.seen.Watched = d.now() - from
	if err := d.restartStuck(ctx, want); err != nil {
		return err
	}
	return d.restartOthers(ctx, want)
}

// restartOthers finds out which further controller is the one that is stuck, if any is.
func (d *diagnoser) restartOthers(ctx context.Context, want target) error {
	for _, o := range d.others {
		if _, shortfall, err := d.observer.look(ctx, want); err != nil || shortfall == "" {
			return err
		}
		d.note("restart of " + o.name + ", to see whether that fixes it")
		if err := d.wait.others.restart(ctx, o); err != nil {
			return err
		}
		if err := d.wait.settle(ctx); err != nil {
			return err
		}
		if met, err := d.observer.await(ctx, want, d.now()+afterRestart); err != nil || met {
			d.seen.FixedByRestartOf = o.name
			return err
		}
	}
	return nil
}

// horizon is when to stop watching. A time to come that the controller has recorded may be that of its next retry.
func (d *diagnoser) horizon(from time.Duration) time.Duration {
	end, horizon := d.seen.End, from+d.Horizon
	if d.Horizon == 0 {
		return horizon
	}
	for _, obj := range end.State.Objects {
		if ahead, found := end.State.Origin.NextTime(obj); found && ahead <= longestRecordedWait {
			horizon = max(horizon, end.At+ahead+fixLimit)
		}
	}
	return horizon
}

func (d *diagnoser) restartStuck(ctx context.Context, want target) error {
	if err := d.restartAndSettle(ctx, "to see whether a restart fixes it"); err != nil {
		return err
	}
	// With no tap idleness is only a guess, and too short a wait would make a lost trigger look wedged.
	patience := d.Within
	if d.time != nil {
		patience = min(d.longestWait(), 4*briefRest)
	} else if !d.seen.Untapped {
		patience = min(patience, fixLimit+2*d.spec.Subject.Quiet.Duration)
	}
	_, err := d.observer.await(ctx, want, d.now()+patience)
	if err := d.takeSettled(ctx, want, err); err != nil || d.seen.Untapped || d.Pace == Hurried {
		return err
	}
	// What the restart changed may be no part of the fix.
	changes := d.Goal.Changes(d.spec, d.seen, d.seen.End.State, d.seen.Settled.State)
	return d.restartAgain(ctx, want, slices.DeleteFunc(changes, func(c state.Difference) bool { return c.InConditions() || c.Missing() || c.Extra() }))
}

func (d *diagnoser) restartUnlessSteady(ctx context.Context, want target) error {
	if d.Steady == nil || !d.endsInSight() {
		return d.restartWhenIdle(ctx, want)
	}
	maySkip, end := judge.RuleNamed(judge.RuleSteadyRestart).Excuses(d.spec.Compare), sync.OnceValue(d.seen.End.State.Fingerprint)
	if d.seen.NotRestarted = maySkip && (d.seen.Live && d.Goal.HasRestartedOn(d.spec, d.seen) || d.Steady.spares(end())); d.seen.NotRestarted {
		return nil
	}
	changes := d.history.length()
	err := d.restartWhenIdle(ctx, want)
	d.Steady.note(end(), err == nil && d.history.length() == changes && len(d.seen.Crashes) == 0)
	return err
}

func (d *diagnoser) restartWhenIdle(ctx context.Context, want target) error {
	began := d.now()
	if err := d.restartAndSettle(ctx, "to see that a restart changes nothing"); err != nil {
		return err
	}
	if err := d.observer.restBriefly(ctx); err != nil {
		return err
	}
	if err := d.loops.watchForLoop(ctx, began); err != nil {
		return err
	}
	grace := afterRestart
	if d.time != nil {
		grace = min(d.longestWait(), briefRest)
	} else if d.Pace == Patient {
		if err := d.wait.sleep(ctx, min(d.Within, afterRestart), never); err != nil {
			return err
		}
		grace = d.Within
	}
	// A controller may pass through another state as it starts, and come back.
	for deadline, overdue := d.now()+grace, d.hurries(); ; {
		if err := d.takeSettled(ctx, want, nil); err != nil {
			return err
		}
		changes := d.Goal.Changes(d.spec, d.seen, d.seen.End.State, d.seen.Settled.State)
		if overdue || len(changes) == 0 && len(d.seen.Settled.Misses) == 0 {
			return d.restartAgain(ctx, want, changes)
		}
		var err error
		if overdue, err = d.observer.nextIdle(ctx, want, deadline); err != nil {
			return err
		}
	}
}

// restartAgain finds out which of the changes that one restart made, every restart makes.
func (d *diagnoser) restartAgain(ctx context.Context, want target, changes []state.Difference) error {
	if len(changes) == 0 {
		return nil
	}
	if err := d.restartAndSettle(ctx, "to see whether every restart changes it"); err != nil {
		return err
	}
	if err := d.observer.restBriefly(ctx); err != nil {
		return err
	}
	again, _, err := d.observer.look(ctx, want)
	d.seen.EveryRestart = slices.DeleteFunc(d.Goal.Changes(d.spec, d.seen, d.seen.Settled.State, again.State), func(second state.Difference) bool {
		return !slices.ContainsFunc(changes, func(first state.Difference) bool { return first.Place == second.Place })
	})
	return err
}

func (d *diagnoser) restartAndSettle(ctx context.Context, why string) error {
	d.recorder.Record(trace.Event{Type: trace.Lifecycle, Verb: trace.Restart, Text: "restart, " + why})
	if err := d.controller.Restart(ctx, false); err != nil {
		return err
	}
	return d.wait.settle(ctx)
}

func (d *diagnoser) takeSettled(ctx context.Context, want target, err error) error {
	if err == nil {
		d.seen.Settled, _, err = d.observer.look(ctx, want)
	}
	return err
}

// endsInSight reports whether the end state shows all that a restarted controller could find.
func (d *diagnoser) endsInSight() bool {
	return len(d.spec.Commands()) == 0 && !d.cluster.Site().Full &&
		!slices.ContainsFunc(d.spec.Steps, func(step scenario.Step) bool { return step.Effect().Hidden }) &&
		!slices.ContainsFunc(d.seen.Inputs, func(input trace.Input) bool { return input.Object.IsCRD() })
}
