package run

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/node"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// idleLimit is the least time that a controller is given to become idle after a step.
	idleLimit = 10 * time.Second
	// revivals is how often a controller that keeps ending during a fault is started again within one step.
	revivals = 2
	// revivalDelay is the pause before each start while the run is only waiting.
	revivalDelay = 500 * time.Millisecond
	// readinessRounds, with roundsPerPod, bounds a controller that answers each ready workload with a new one.
	readinessRounds = 50
	roundsPerPod    = 4
	// replacements is how often one Pod may go within a step.
	replacements = 6
	// nodePace is how often the node takes its slow steps while a run only lets time pass.
	nodePace = 250 * time.Millisecond
)

// waiter lets time pass, and starts again a controller that has ended during a fault.
type waiter struct {
	*world
	controller *controller
	workloads  *workloadMarker
	pods       *podRunner
	others     *otherControllers
	// gaveUp says that the last settle did.
	gaveUp bool
}

func (w *waiter) startAndSettle(ctx context.Context) error {
	if _, err := w.others.start(ctx, false); err != nil {
		return err
	}
	if err := w.controller.Start(ctx); err != nil {
		return err
	}
	return w.settle(ctx)
}

// settle waits until the controller is idle, or gives up: one that never is, is for the last checks to judge.
func (w *waiter) settle(ctx context.Context) error {
	for revived, readied, first := 0, 0, len(w.seen.Inputs); readied < w.mostRounds() && !replacesAgainAndAgain(w.seen.Inputs[first:]); {
		if w.controller.status == exited && revived < revivals {
			revived++
			if err := w.controller.Start(ctx); err != nil {
				return err
			}
		}
		_, err := w.controller.subject.Settle(ctx, w.idleLimit())
		if err != nil {
			if err := w.controller.account(err); err != nil {
				return err
			}
			continue
		}
		if w.controller.status == running || w.controller.status == paused {
			w.controller.hasBeenIdle, w.controller.startingSince = true, nil
		}
		// Readiness comes only once it is idle, so that no other event can hide a missing watch.
		if advanced, err := w.advance(ctx); err != nil || !advanced {
			w.gaveUp = false
			return err
		}
		readied++
	}
	w.pods.restless, w.gaveUp = true, true
	return nil
}

func (w *waiter) mostRounds() int {
	if w.gaveUp {
		return roundsPerPod // The loop is known, and each round of it is dear.
	}
	return readinessRounds + roundsPerPod*len(w.cluster.Mirror.OfKind(catalog.PodKind))
}

// replacesAgainAndAgain reports whether the last of some inputs is a Pod that has gone too often.
func replacesAgainAndAgain(inputs []trace.Input) bool {
	times := 0
	for _, input := range inputs {
		if input.How == node.WentAway && input.Object == inputs[len(inputs)-1].Object {
			times++
		}
	}
	return times >= replacements
}

func (w *waiter) idleLimit() time.Duration {
	if w.IdleTimeout > 0 && w.step > 0 {
		return w.IdleTimeout
	}
	if w.time != nil {
		return max(w.Within, briefRest)
	}
	return max(w.Within, idleLimit)
}

// advance gives their turn to those who wait for the controller to be idle, and reports whether they have changed anything.
func (w *waiter) advance(ctx context.Context) (bool, error) {
	if changed, err := w.others.settle(ctx, w.idleLimit()); err != nil || changed {
		return changed, err
	}
	if w.workloads.marksReady() {
		if marked, err := w.workloads.markReady(ctx, scenario.Ref{}); err != nil || marked {
			return marked, err
		}
	}
	return w.advanceSlowActors(ctx)
}

// sleep lets time pass, for limit or until wake returns true.
func (w *waiter) sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	// nodeSaw is how many changes there had been when the node last had nothing to do.
	nodeSaw := -1
	for until := w.now() + limit; w.now() < until && !wake(); {
		span, hadExited, known := until-w.now(), w.controller.status == exited, w.history.length()
		if hadExited {
			span = min(span, w.pollAfter(revivalDelay))
		}
		wakes, hasSlowActors := wake, len(w.slowActors()) > 0
		if hasSlowActors && known != nodeSaw && !w.time.Spins() {
			span = min(span, nodePace)
		} else if hasSlowActors {
			wakes = func() bool { return wake() || w.history.length() != known && !w.time.Spins() }
		}
		if err := w.controller.account(w.controller.subject.Sleep(ctx, span, wakes)); err != nil {
			return err
		}
		// A loop that goes through Pods would stand still without the node.
		if w.history.length() == known && !wake() {
			if advanced, err := w.advanceSlowActors(ctx); err != nil {
				return err
			} else if !advanced {
				nodeSaw = known
			}
		}
		if hadExited {
			if err := w.controller.Start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// leap lets a virtual clock go to a time at once. Each timer that is due by then fires once, and what follows comes to its end.
func (w *waiter) leap(ctx context.Context, to time.Time) error {
	restore := w.time.Use(subject.Leap)
	err := w.sleep(ctx, to.Sub(w.time.Now()), never)
	if restore(); err != nil {
		return err
	}
	return w.settle(ctx)
}

func never() bool { return false }
