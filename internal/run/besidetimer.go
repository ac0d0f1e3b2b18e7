package run

import (
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
)

// sustained is how many changes of a place are more than a backlog of events can cause.
const sustained = 4

// withTimersStalled returns the suspects that go on while no timer can write. Where a timer and a loop write the
// same kind, holding the timer's events would hold the loop's too, so the timer is stopped in its next write instead.
func (l *loopFinder) withTimersStalled(ctx context.Context, suspects rewrites, timed map[state.Place][]time.Duration, window time.Duration) (rewrites, error) {
	thaw := l.freeze()
	defer thaw()
	if err := l.wait.sleep(ctx, suspects.timeToDrain(), never); err != nil {
		return nil, err
	}
	l.note("the timer's next write is held back, to see whether the other writes go on")
	stop, release := l.tap.StallWrites()
	defer release()
	if err := l.wait.sleep(ctx, window, never); err != nil || stop() == 0 {
		return nil, err
	}
	from := l.now()
	thaw()
	goingOn := func() rewrites {
		changes := l.changesByPlace(from)
		for place := range timed {
			if len(changes[place]) > 0 {
				return nil // A timer has got past.
			}
		}
		return suspects.where(func(w rewrite) bool {
			return slices.ContainsFunc(l.placesOf(w.record), func(place state.Place) bool { return len(changes[place]) >= sustained })
		})
	}
	err := l.wait.sleep(ctx, 2*time.Second+sustained*suspects.lap(), func() bool { return len(goingOn()) > 0 })
	return goingOn(), err
}

// elsewhere returns the rewrites that touch none of the places.
func (l *loopFinder) elsewhere(all rewrites, places map[state.Place][]time.Duration) rewrites {
	return all.where(func(w rewrite) bool {
		return !slices.ContainsFunc(l.placesOf(w.record), func(place state.Place) bool { return len(places[place]) > 0 })
	})
}
