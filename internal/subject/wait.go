package subject

import (
	"context"
	"time"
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

// Wait is the loop in which time passes. At each tick, or between jumps, it tends the controller, gives the other actors a turn,
// and asks done, which it tells whether anyone was busy. It reports whether done was true within the limit.
func (s Setting) Wait(ctx context.Context, tick, limit time.Duration, tend func(context.Context) error, done func(busy bool) bool) (bool, error) {
	defer s.Time.thaw()
	for first, until := true, s.now().Add(limit); s.now().Before(until); first = false {
		// The caller may have set anything going since the last survey.
		if !first || s.Time == nil {
			if err := s.Time.pass(ctx, tick, until.Sub(s.now())); err != nil {
				return false, err
			}
		}
		if err := tend(ctx); err != nil {
			return false, err
		}
		if busy, err := s.Time.survey(ctx, s.Work); err != nil || done(busy) {
			return err == nil, err
		}
	}
	return false, nil
}

// now reads the controller's clock.
func (s Setting) now() time.Time {
	if s.Time != nil {
		return s.Time.Now()
	}
	return s.stopwatch.now()
}

// WaitFor is [Setting.Wait] for a condition that may be true already.
func (s Setting) WaitFor(ctx context.Context, tick, limit time.Duration, tend func(context.Context) error, wake func() bool) error {
	if wake() {
		return nil
	}
	_, err := s.Wait(ctx, tick, limit, tend, func(bool) bool { return wake() })
	return err
}
