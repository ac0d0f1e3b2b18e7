package run

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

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

// waiter lets time pass, and starts again a controller that has ended during a fault.
type waiter struct {
	*world
	controller *controller
	workloads  *standIn
}

func (w *waiter) startAndSettle(ctx context.Context) error {
	if err := w.controller.Start(ctx); err != nil {
		return err
	}
	return w.settle(ctx)
}

// settle brings the subject to rest, or gives up: a subject that never rests is for the last checks to judge.
func (w *waiter) settle(ctx context.Context) error {
	for revived, readied := 0, 0; readied < readinessRounds; {
		if w.controller.status == exited && revived < revivals {
			revived++
			if err := w.controller.Start(ctx); err != nil {
				return err
			}
		}
		_, err := w.controller.subject.Settle(ctx, max(w.Within, restLimit))
		if err != nil {
			if err := w.controller.account(err); err != nil {
				return err
			}
			continue
		}
		if w.controller.status == running || w.controller.status == paused {
			w.controller.hasBeenIdle, w.controller.startingSince = true, nil
		}
		if !w.workloads.marksReady() {
			return nil
		}
		// Readiness comes only at rest, so that no other event can hide a missing watch.
		if marked, err := w.workloads.markReady(ctx, scenario.Ref{}); err != nil || !marked {
			return err
		}
		readied++
	}
	return nil
}

// idle lets time pass, for limit or until wake returns true.
func (w *waiter) idle(ctx context.Context, limit time.Duration, wake func() bool) error {
	for until := w.now() + limit; w.now() < until && !wake(); {
		span, hadExited := until-w.now(), w.controller.status == exited
		if hadExited {
			span = min(span, revivalDelay)
		}
		if err := w.controller.account(w.controller.subject.Idle(ctx, span, wake)); err != nil {
			return err
		}
		if hadExited {
			if err := w.controller.Start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func never() bool { return false }
