package execute

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
)

const (
	// mendLimit is how long a restarted subject is given to mend a wrong state.
	mendLimit = 5 * time.Second
	// afterRestart is how long one is given to change a right state, or to change it back.
	afterRestart = time.Second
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
	if r.now() < from+r.Horizon {
		if late, err := r.await(ctx, want, from+r.Horizon); err != nil || late {
			r.seen.Late = r.now() - from
			return r.takeSettled(ctx, want, err)
		}
	}
	r.seen.Watched = r.now() - from
	if err := r.restartAndSettle(ctx, "to see whether a restart mends it"); err != nil {
		return err
	}
	// With no tap rest is only a guess, and too short a wait would make a lost trigger look wedged.
	patience := r.Within
	if !r.seen.Untapped {
		patience = min(patience, mendLimit+2*r.spec.Subject.Quiet.Duration)
	}
	_, err = r.await(ctx, want, r.now()+patience)
	return r.takeSettled(ctx, want, err)
}

func (r *run) restartUnlessSteady(ctx context.Context, want target) error {
	if r.Steady == nil || !r.endsInSight() {
		return r.restartAtRest(ctx, want)
	}
	end := r.seen.End.State.Fingerprint()
	if r.Steady.spares(end) {
		return nil
	}
	changes := r.history.length()
	err := r.restartAtRest(ctx, want)
	r.Steady.note(end, err == nil && r.history.length() == changes)
	return err
}

func (r *run) restartAtRest(ctx context.Context, want target) error {
	if err := r.restartAndSettle(ctx, "to see that a restart changes nothing"); err != nil {
		return err
	}
	grace := afterRestart
	if r.Pace == Patient {
		if err := r.idle(ctx, min(r.Within, afterRestart+r.seen.Lag), never); err != nil {
			return err
		}
		grace = r.Within
	}
	noise := r.Goal.Noise.Ticking(r.seen.Heartbeats...)
	unchanged := func(moment judge.Moment) bool {
		return len(moment.Misses) == 0 && len(noise.Changes(r.seen.End.State, moment.State)) == 0
	}
	// A subject may pass through another state as it starts, and come back.
	for deadline, overdue := r.now()+grace, r.Pace == Hurried; ; {
		if err := r.takeSettled(ctx, want, nil); err != nil || unchanged(r.seen.Settled) {
			return err
		}
		if overdue {
			break
		}
		r.waiting("")
		var err error
		if overdue, err = r.nextRest(ctx, deadline); err != nil {
			return err
		}
	}
	if err := r.restartAndSettle(ctx, "to see whether every restart changes it"); err != nil {
		return err
	}
	again, _, err := r.look(ctx, want)
	r.seen.EveryRestart = noise.Changes(r.seen.Settled.State, again.State)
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
