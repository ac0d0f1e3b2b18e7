package run

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
)

// sureBeats is how many changes make a heartbeat without waiting for another.
const sureBeats = 5

// findHeartbeats notes the places that have changed again and again from a time on, lately too. A heartbeat is left out
// of every later comparison, and work that is done late can look like one. So a new one has to beat once more.
func (l *loopFinder) findHeartbeats(ctx context.Context, from, lately time.Duration) error {
	var patience time.Duration
	unsure := map[state.Place]int{}
	for place, times := range l.changesByPlace(from) {
		switch n := len(times); {
		case n < 2 || times[n-1] <= lately:
		case n >= sureBeats || l.Goal.Noise.Ticks(place):
			l.seen.Heartbeats = append(l.seen.Heartbeats, place)
		default:
			unsure[place], patience = n, max(patience, rewriteWindow+(times[n-1]-times[n-2])*3/2)
		}
	}
	allBeat := func() bool {
		changes := l.changesByPlace(from)
		maps.DeleteFunc(unsure, func(place state.Place, before int) bool {
			beat := len(changes[place]) > before
			if beat {
				l.seen.Heartbeats = append(l.seen.Heartbeats, place)
			}
			return beat
		})
		return len(unsure) == 0
	}
	err := l.wait.sleep(ctx, patience, allBeat)
	allBeat()
	return err
}

func (l *loopFinder) changesByPlace(from time.Duration) map[state.Place][]time.Duration {
	times := map[state.Place][]time.Duration{}
	for _, rec := range l.history.since(from) {
		for _, place := range l.placesOf(rec) {
			times[place] = append(times[place], rec.at)
		}
	}
	return times
}

// isHeartbeat reports whether a change is only in places that a timer is known to keep changing.
func (w *world) isHeartbeat(rec record) bool {
	alias := w.Goal.Noise.Alias(rec.Latest())
	return rec.Old != nil && rec.New != nil && !slices.ContainsFunc(rec.edits(), func(edit object.Edit) bool {
		place := state.Place{Alias: alias, Field: edit.Field}
		return !w.Goal.Noise.Ticks(place) && !slices.Contains(w.seen.Heartbeats, place)
	})
}

// hasWorkedSince reports whether there has been more than heartbeats since the history had that length.
func (w *world) hasWorkedSince(length int) bool {
	return w.time.Spins() || slices.ContainsFunc(w.history.since(0)[length:], func(rec record) bool { return !w.isHeartbeat(rec) })
}
