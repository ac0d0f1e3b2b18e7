package deployed

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Every timeout of a Deployment.
const (
	tick     = 200 * time.Millisecond
	idleTick = 25 * time.Millisecond

	// hold is the time without a change that counts as idle.
	hold = time.Second
	// holdAfterStart also gives a new leader the time to fill its caches.
	holdAfterStart = 2 * time.Second
	// startUpChatter is how long the output of a controller that has just started keeps it from being idle.
	startUpChatter = 5 * time.Second
	// routineChanges is how often one object may change before that is taken for a heartbeat or a loop, which never end.
	routineChanges = 8

	// slowReconcile is the least that the metrics, which lag by half a second, show of a reconcile that has lasted all of hold.
	slowReconcile = 400 * time.Millisecond
	// reconcileLimit outlasts the usual timeouts of a connection.
	reconcileLimit = time.Minute
	metricsLimit   = 2 * time.Second

	// startLimit is how long pods may take to become ready or to go, pulling of images included.
	startLimit = 4 * time.Minute
	// lastingLimit is how long they may be held up by something that seldom goes away.
	lastingLimit = 15 * time.Second
	// firstLineLimit is how long a container with no readiness probe is given to print something.
	firstLineLimit = 15 * time.Second
	// electionLimit is how long ready pods may be without a leader.
	electionLimit = time.Minute
	closeLimit    = time.Minute
)

// Settle implements [subject.Subject]. Idle means ready pods, a leader, and then a window in which nothing changes and no reconcile is seen to run.
func (d *deployment) Settle(ctx context.Context, limit time.Duration) (bool, error) {
	var changed atomic.Bool
	count := map[object.Key]int{}
	defer d.Cluster.Mirror.Subscribe(func(change object.Change) {
		if key := change.Key(); !key.IsBookkeeping() && count[key] < routineChanges {
			count[key]++
			changed.Store(true)
		}
	})()

	var giveUp, chatterEnds time.Time
	var extended bool
	window, lines := hold, d.logs.lines.Load()
	// Counting looks, not time, stretches the window when the API server or the harness is starved.
	for looks := 0; ; looks++ {
		if time.Duration(looks)*tick >= max(window, d.Options.Quiet.Duration) {
			if !d.isReconciling(ctx) {
				break
			}
			if looks = 0; !extended {
				giveUp, extended = giveUp.Add(reconcileLimit), true
			}
		}
		if d.starting && d.isExpectedToWork() {
			if err := d.awaitStart(ctx); err != nil {
				return false, err
			}
			looks, window, giveUp, chatterEnds = 0, holdAfterStart, time.Time{}, time.Now().Add(startUpChatter)
			extended = false
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(limit + d.Options.Quiet.Duration)
		} else if time.Now().After(giveUp) {
			return false, nil
		}
		// The cluster's own controllers may still owe the run a deletion.
		var due bool
		if _, err := d.Wait(ctx, tick, tick, d.lookIfDue, func(othersBusy bool) bool { due = othersBusy; return true }); err != nil {
			return false, err
		}
		before := lines
		lines = d.logs.lines.Load()
		if changed.Swap(false) || due || d.starting && d.isExpectedToWork() || lines != before && time.Now().Before(chatterEnds) {
			looks = -1
		}
	}
	d.shaken = d.shaken && !d.isExpectedToWork()
	return true, nil
}

func (d *deployment) isExpectedToWork() bool { return d.up && !d.paused && d.faults == 0 }

// Sleep implements [subject.Subject].
func (d *deployment) Sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	return d.WaitFor(ctx, idleTick, limit, d.lookIfDue, wake)
}

func (d *deployment) lookIfDue(ctx context.Context) error {
	if time.Since(d.lookedAt) < tick {
		return nil
	}
	return d.look(ctx)
}
