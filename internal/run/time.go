package run

import (
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
)

// The spans that a run lets pass on a virtual clock.
const (
	// shortAdvance outlasts a client's rate limit. A deadline that the user gives must not be stretched by much, so that may shorten it to leastAdvance.
	shortAdvance, leastAdvance = time.Second, 250 * time.Millisecond
	// briefRest lets a requeue, or a sleep in a reconcile, end: before the first step, and after a restart.
	briefRest = 30 * time.Second
	// retryRest outlasts the first delay of a slow back-off, and leaves the next retry of a growing one within the deadline.
	retryRest = 6 * time.Second
)

// startClock puts the cluster on a virtual clock, if the run is to have one.
func (w *world) startClock() (stop func(), err error) {
	if w.Start.IsZero() {
		return func() {}, nil
	}
	virtual, err := clock.New(w.Start)
	if err != nil {
		return nil, &subject.NeedsRealClock{Reason: err.Error()}
	}
	unfollow := w.cluster.Follow(virtual)
	w.time, w.seen.Virtual, w.history.origin.Began = subject.NewTimekeeper(virtual, w.recorder), true, w.Start
	w.zero.Store(new(w.Start))
	w.clock = func() time.Duration { return virtual.Now().Sub(*w.zero.Load()) }
	return func() { w.time.Close(); unfollow() }, nil
}

// hurries reports whether the run is not to wait.
func (w *world) hurries() bool { return w.Pace == Hurried && w.time == nil }

// longestWait is the time that the controller has for anything.
func (w *world) longestWait() time.Duration { return max(w.Within, w.Patience) }

func (w *world) shortAdvance() time.Duration {
	return min(max(w.longestWait()/10, leastAdvance), shortAdvance)
}

// pollAfter spaces out the looks at what no watch tells of. On a virtual clock there would be thousands.
func (w *world) pollAfter(pace time.Duration) time.Duration {
	if w.time == nil && !w.Launcher.Traits().Simulated {
		return pace
	}
	return max(pace, (w.now()-w.stepBeganAt)/4)
}

// awaitTimers gives a controller that has missed its deadline the rest of its time, and notes how long it took.
// What another run has done only at a later time of day is not due before that.
func (o *observer) awaitTimers(ctx context.Context, want target, from time.Duration, other *judge.Observation) (met bool, err error) {
	if o.Patience == 0 || o.hurries() {
		return false, nil
	}
	deadline := from + o.Patience + o.stretch()
	if other != nil && other.Virtual && other.MovedAt > 0 && !o.Start.IsZero() {
		if then := other.End.State.Origin.Began.Add(other.MovedAt); !then.After(o.End.Add(shortAdvance)) {
			deadline = max(deadline, then.Sub(o.Start))
		}
	}
	stuck, _, err := o.look(ctx, want)
	if err != nil {
		return false, err
	}
	if met, err = o.await(ctx, want, deadline); met && o.seen.Delay == nil && o.step > 0 {
		o.seen.Delay = &judge.Delay{Stuck: stuck, Took: max(o.history.lastChange(), stuck.At) - o.seen.ActedAt}
	}
	return met, err
}

// rest lets the controller's timers run until a time, on a virtual clock, or until goOn says no.
func (o *observer) rest(ctx context.Context, until time.Duration, goOn func() (bool, error)) error {
	defer o.time.Use(subject.Long)()
	for o.time != nil && o.now() < until {
		if _, err := o.nextIdle(ctx, target{}, until); err != nil {
			return err
		}
		if more, err := goOn(); err != nil || !more {
			return err
		}
	}
	return nil
}

func (o *observer) restBriefly(ctx context.Context) error {
	return o.restFor(ctx, min(briefRest, o.longestWait()))
}

func (o *observer) restFor(ctx context.Context, span time.Duration) error {
	return o.rest(ctx, o.now()+span, func() (bool, error) { return true, nil })
}

// outlast follows hold. What is expected may rightly expire later than that, and the run then ends where it last held.
func (o *observer) outlast(ctx context.Context, want target, from time.Duration) error {
	if o.Patience == 0 {
		return nil
	}
	expired := false
	err := o.rest(ctx, max(from+o.Patience, o.End.Sub(o.Start)), func() (bool, error) {
		if len(want.expectations) == 0 {
			return true, nil
		}
		moment, _, err := o.look(ctx, target{expectations: want.expectations})
		if expired = len(moment.Misses) > 0; !expired {
			o.seen.End = moment
		}
		return !expired, err
	})
	if err != nil || !expired {
		return err
	}
	o.seen.Settled = o.seen.End
	return errEnded
}

// restBeforeSteps is how long timers get to run out before the first step, where one would make up for a missing watch.
// A scenario that says what is to happen when gets none. While an object is yet to come a back-off grows, so
// the controller then gets only as long as it is known to put off its work.
func (w *world) restBeforeSteps() time.Duration {
	isNew := func(obj scenario.Object) bool {
		isSame := func(given scenario.Object) bool { return w.KeyOf(given) == w.KeyOf(obj) }
		return !slices.ContainsFunc(w.spec.Given, isSame)
	}
	switch longest := min(briefRest, w.longestWait()); {
	case w.Patience == 0 || w.spec.StatesOutcome() || len(w.spec.Steps) == 0:
		return 0
	case !slices.ContainsFunc(w.spec.Steps, func(step scenario.Step) bool { return slices.ContainsFunc(step.Apply, isNew) }):
		return longest
	default:
		return min(w.PutsOff, longest)
	}
}

// awaitRetries lets the retry of a failed request come before the next step. After that it would make up for a missing watch.
func (o *observer) awaitRetries(ctx context.Context, failedSince time.Time) error {
	if o.time == nil || o.Patience == 0 || o.spec.StatesOutcome() || o.faults.Active() || !o.tap.Status().LastFailure.After(failedSince) {
		return nil
	}
	return o.restFor(ctx, min(retryRest, o.longestWait()))
}
