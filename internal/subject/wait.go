package subject

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/proc"
)

// Actor does what is due of some background work, such as garbage collection, and reports whether there was or still is any.
type Actor func(context.Context) (busy bool, err error)

// Work gives each actor a turn.
func (s Setting) Work(ctx context.Context) (busy bool, err error) {
	for _, work := range s.Actors {
		worked, err := work(ctx)
		if err != nil {
			return false, err
		}
		busy = busy || worked
	}
	return busy, nil
}

// Wait is the loop in which real time passes. At each tick it tends the controller, gives the other actors a turn,
// and asks done, which it tells whether any of them was busy. It reports whether done was true within the limit.
func (s Setting) Wait(ctx context.Context, tick, limit time.Duration, tend func(context.Context) error, done func(othersBusy bool) bool) (bool, error) {
	for until := s.stopwatch.now().Add(limit); s.stopwatch.now().Before(until); {
		if err := proc.Sleep(ctx, min(tick, until.Sub(s.stopwatch.now()))); err != nil {
			return false, err
		}
		if err := tend(ctx); err != nil {
			return false, err
		}
		if busy, err := s.Work(ctx); err != nil || done(busy) {
			return err == nil, err
		}
	}
	return false, nil
}

// WaitFor is [Setting.Wait] for a condition that may be true already.
func (s Setting) WaitFor(ctx context.Context, tick, limit time.Duration, tend func(context.Context) error, wake func() bool) error {
	if wake() {
		return nil
	}
	_, err := s.Wait(ctx, tick, limit, tend, func(bool) bool { return wake() })
	return err
}
