package run

import (
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
)

const (
	// fixLimit is how long a restarted subject is given to fix a wrong state.
	fixLimit = 5 * time.Second
	// afterRestart is how long one is given to change a right state, or to change it back.
	afterRestart = time.Second
	// longestRecordedWait is how far ahead a time that the controller has recorded is waited for.
	longestRecordedWait = 2 * time.Minute
)

// diagnose runs the experiments that class a failure: more time, then a restart.
// A run that has met its target gets the restart too, which must change nothing.
func (r *run) diagnose(ctx context.Context, want target, met bool, from time.Duration) (err error) {
	if !r.seen.Relapsed {
		if r.seen.End, _, err = r.look(ctx, want); err != nil {
			return err
		}
	}
	r.seen.Settled = r.seen.End
	if !met {
		r.note("the deadline has passed")
		if r.Missed != nil {
			r.Missed()
		}
	}
	if r.seen.Relapsed || !r.up || r.paused {
		return nil
	}
	if met {
		return r.restartUnlessSteady(ctx, want)
	}
	if horizon := r.horizon(from); r.now() < horizon {
		if late, err := r.await(ctx, want, horizon); err != nil || late {
			r.seen.Late = r.now() - from
			return r.takeSettled(ctx, want, err)
		}
	}
	r.seen.Watched = r.now() - from
	return r.restartStuck(ctx, want)
}

// horizon is when to stop watching. A time to come that the controller has recorded may be that of its next retry.
func (r *run) horizon(from time.Duration) time.Duration {
	end, horizon := r.seen.End, from+r.Horizon
	if r.Horizon == 0 {
		return horizon
	}
	for _, obj := range end.State.Objects {
		if ahead, found := end.State.Origin.NextTime(obj); found && ahead <= longestRecordedWait {
			horizon = max(horizon, end.At+ahead+fixLimit)
		}
	}
	return horizon
}

func (r *run) restartStuck(ctx context.Context, want target) error {
	if err := r.restartAndSettle(ctx, "to see whether a restart fixes it"); err != nil {
		return err
	}
	// With no tap rest is only a guess, and too short a wait would make a lost trigger look wedged.
	patience := r.Within
	if !r.seen.Untapped {
		patience = min(patience, fixLimit+2*r.spec.Subject.Quiet.Duration)
	}
	_, err := r.await(ctx, want, r.now()+patience)
	if err := r.takeSettled(ctx, want, err); err != nil || r.seen.Untapped || r.Pace == Hurried {
		return err
	}
	// What the restart changed may be no part of the fix.
	changes := r.Goal.Changes(r.spec, r.seen, r.seen.End.State, r.seen.Settled.State)
	return r.restartAgain(ctx, want, slices.DeleteFunc(changes, func(d state.Difference) bool { return d.InConditions() || d.Missing() || d.Extra() }))
}

func (r *run) restartUnlessSteady(ctx context.Context, want target) error {
	if r.Steady == nil || !r.endsInSight() {
		return r.restartAtRest(ctx, want)
	}
	end := r.seen.End.State.Fingerprint()
	if judge.RuleNamed(judge.RuleSteadyRestart).Excuses(r.spec.Compare) && r.Steady.spares(end) {
		r.seen.NotRestarted = true
		return nil
	}
	changes := r.history.length()
	err := r.restartAtRest(ctx, want)
	r.Steady.note(end, err == nil && r.history.length() == changes && len(r.seen.Crashes) == 0)
	return err
}

func (r *run) restartAtRest(ctx context.Context, want target) error {
	began := r.now()
	if err := r.restartAndSettle(ctx, "to see that a restart changes nothing"); err != nil {
		return err
	}
	if err := r.watchForLoop(ctx, began); err != nil {
		return err
	}
	grace := afterRestart
	if r.Pace == Patient {
		if err := r.idle(ctx, min(r.Within, afterRestart+r.seen.Lag), never); err != nil {
			return err
		}
		grace = r.Within
	}
	// A subject may pass through another state as it starts, and come back.
	for deadline, overdue := r.now()+grace, r.Pace == Hurried; ; {
		if err := r.takeSettled(ctx, want, nil); err != nil {
			return err
		}
		changes := r.Goal.Changes(r.spec, r.seen, r.seen.End.State, r.seen.Settled.State)
		if overdue || len(changes) == 0 && len(r.seen.Settled.Misses) == 0 {
			return r.restartAgain(ctx, want, changes)
		}
		r.waiting("")
		var err error
		if overdue, err = r.nextRest(ctx, deadline); err != nil {
			return err
		}
	}
}

// watchForLoop waits out the deadline if a restart has rewritten something new. Only a controller that
// writes when nothing has changed can loop, and a slow loop looks idle between its writes.
func (r *run) watchForLoop(ctx context.Context, restarted time.Duration) error {
	const enough = 3
	var places []state.Place
	for _, rec := range r.history.since(restarted) {
		places = append(places, r.placesOf(rec)...)
	}
	if r.Steady == nil || !r.Steady.isFirstToRewrite(places) {
		return nil
	}
	r.waiting("")
	from := r.now()
	if err := r.idle(ctx, r.Within, func() bool { return r.now()-from > hurriedLook && len(r.rewrites(from)) >= enough }); err != nil {
		return err
	}
	return r.examineChurn(ctx, restarted, from)
}

// restartAgain finds out which of the changes that one restart made, every restart makes.
func (r *run) restartAgain(ctx context.Context, want target, changes []state.Difference) error {
	if len(changes) == 0 {
		return nil
	}
	if err := r.restartAndSettle(ctx, "to see whether every restart changes it"); err != nil {
		return err
	}
	again, _, err := r.look(ctx, want)
	r.seen.EveryRestart = slices.DeleteFunc(r.Goal.Changes(r.spec, r.seen, r.seen.Settled.State, again.State), func(d state.Difference) bool {
		return !slices.ContainsFunc(changes, func(first state.Difference) bool { return first.Place == d.Place })
	})
	return err
}

func (r *run) restartAndSettle(ctx context.Context, why string) error {
	r.note("restart, " + why)
	if err := r.restart(ctx, false); err != nil {
		return err
	}
	return r.settle(ctx)
}

func (r *run) takeSettled(ctx context.Context, want target, err error) error {
	if err == nil {
		r.seen.Settled, _, err = r.look(ctx, want)
	}
	return err
}
