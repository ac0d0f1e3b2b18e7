package run

import (
	"context"
	"maps"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
)

// sureBeats is how many changes make a heartbeat without waiting for another.
const sureBeats = 5

// findHeartbeats notes the places that have changed again and again from a time on, lately too. A heartbeat is left out
// of every later comparison, and work that is done late can look like one. So a new one has to beat once more.
func (r *run) findHeartbeats(ctx context.Context, from, lately time.Duration) error {
	var patience time.Duration
	doubtful := map[state.Place]int{}
	for place, times := range r.changesByPlace(from) {
		switch n := len(times); {
		case n < 2 || times[n-1] <= lately:
		case n >= sureBeats || r.Goal.Noise.Ticks(place):
			r.seen.Heartbeats = append(r.seen.Heartbeats, place)
		default:
			doubtful[place], patience = n, max(patience, churnLook+(times[n-1]-times[n-2])*3/2)
		}
	}
	allBeat := func() bool {
		changes := r.changesByPlace(from)
		maps.DeleteFunc(doubtful, func(place state.Place, before int) bool {
			beat := len(changes[place]) > before
			if beat {
				r.seen.Heartbeats = append(r.seen.Heartbeats, place)
			}
			return beat
		})
		return len(doubtful) == 0
	}
	err := r.idle(ctx, patience, allBeat)
	allBeat()
	return err
}

func (r *run) changesByPlace(from time.Duration) map[state.Place][]time.Duration {
	times := map[state.Place][]time.Duration{}
	for _, rec := range r.history.since(from) {
		for _, place := range r.placesOf(rec) {
			times[place] = append(times[place], rec.at)
		}
	}
	return times
}
