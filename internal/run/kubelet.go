package run

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
)

// kubelet keeps the subject in the state that the steps ask for.
type kubelet struct {
	// up says that the subject ought to be running; fallen that it ended during a fault, and is yet to be started again.
	up, fallen        bool
	paused, wasPaused bool
	everRested        bool
	startedAt         time.Time
	// disturbedAt is when a fault from outside the tap was last at work.
	disturbedAt   time.Time
	startedAtStep int
	// startingSince is when it was started, on its own clock, until it is first idle.
	startingSince *time.Duration
}

const (
	// restLimit is the least time that a subject is given to come to rest after a step.
	restLimit = 10 * time.Second
	// revivals is how often a subject that keeps ending during a fault is started again within one step.
	revivals = 2
	// revivalDelay is the pause before each start while the run is only waiting.
	revivalDelay = 500 * time.Millisecond
	// readinessRounds bounds a subject that answers each ready workload with a new one.
	readinessRounds = 50
)

func (r *run) start(ctx context.Context) error {
	r.up, r.fallen, r.wasPaused = true, false, false
	r.startedAt, r.startedAtStep = time.Now(), r.step
	r.startingSince = new(r.now())
	return r.subject.Start(ctx)
}

func (r *run) stop(ctx context.Context, kill bool) error {
	r.up, r.fallen, r.paused = false, false, false
	return r.account(r.subject.Stop(ctx, kill))
}

func (r *run) restart(ctx context.Context, kill bool) error {
	if r.deployed != nil {
		r.paused = false
		if err := r.account(r.deployed.Restart(ctx, kill)); err != nil {
			return err
		}
	} else if err := r.stop(ctx, kill); err != nil {
		return err
	}
	return r.start(ctx)
}

func (r *run) startAndSettle(ctx context.Context) error {
	if err := r.start(ctx); err != nil {
		return err
	}
	return r.settle(ctx)
}

// settle brings the subject to rest, or gives up: a subject that never rests is for the last checks to judge.
func (r *run) settle(ctx context.Context) error {
	for revived, readied := 0, 0; readied < readinessRounds; {
		if r.fallen && revived < revivals {
			revived++
			if err := r.start(ctx); err != nil {
				return err
			}
		}
		_, err := r.subject.Settle(ctx, max(r.Within, restLimit))
		if err != nil {
			if err := r.account(err); err != nil {
				return err
			}
			continue
		}
		if r.up && !r.fallen {
			r.everRested, r.startingSince = true, nil
		}
		if r.spec.Workloads != scenario.WorkloadsReady || r.cluster.Site().Full {
			return nil
		}
		// Readiness comes only at rest, so that no other event can hide a missing watch.
		if marked, err := r.markReady(ctx, scenario.Ref{}); err != nil || !marked {
			return err
		}
		readied++
	}
	return nil
}

// idle lets time pass, for limit or until wake returns true.
func (r *run) idle(ctx context.Context, limit time.Duration, wake func() bool) error {
	for until := r.now() + limit; r.now() < until && !wake(); {
		span, wasFallen := until-r.now(), r.fallen
		if wasFallen {
			span = min(span, revivalDelay)
		}
		if err := r.account(r.subject.Idle(ctx, span, wake)); err != nil {
			return err
		}
		if wasFallen {
			if err := r.start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
