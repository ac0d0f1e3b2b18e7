package simulation

import (
	"math"
	"slices"
	"time"
)

// Each repeat of a reconcile or a request costs real time, so within one step
// its repeats are spaced out: not at all at first, then evenly, which keeps a
// hot loop recognisable, and then ever wider, so that a day takes under 700.
const (
	freeRepeats = 100
	evenRepeats = 400
	evenGap     = 50 * time.Millisecond
	gapGrowth   = 1.04
	widestGap   = 365 * 24 * time.Hour
)

// pace counts repeats by name.
type pace map[string]repeats

type repeats struct {
	count int
	last  time.Duration
}

// due returns the earliest time of the next repeat.
func (p pace) due(name string) time.Duration {
	r := p[name]
	if r.count < freeRepeats {
		return 0
	}
	gap := float64(evenGap) * math.Pow(gapGrowth, float64(max(0, r.count-evenRepeats)))
	return r.last + time.Duration(min(gap, float64(widestGap)))
}

func (p pace) count(name string, now time.Duration) { p[name] = repeats{p[name].count + 1, now} }

// turn is a goroutine of the controller that waits for the driver's leave.
type turn struct {
	source, name string
	since        time.Duration
	leave        chan struct{}
}

func (v *virtual) admit(l *life, controller, reconcile string) { v.awaitTurn(l, controller, reconcile) }

// admitRequest holds back only a request that is repeated too fast, or made during a pause.
func (v *virtual) admitRequest(l *life, name string) {
	now := time.Since(v.began)
	v.mu.Lock()
	free := v.pace.due(name) <= now && !v.paused.Load()
	if free {
		v.pace.count(name, now)
	}
	v.mu.Unlock()
	if !free {
		v.awaitTurn(l, "", name)
	}
}

func (v *virtual) awaitTurn(l *life, source, name string) {
	t := &turn{source, name, time.Since(v.began), make(chan struct{})}
	v.mu.Lock()
	v.turns = append(v.turns, t)
	v.mu.Unlock()
	v.markBusy()
	select {
	case <-t.leave:
	case <-l.ctx.Done():
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.turns = slices.DeleteFunc(v.turns, func(other *turn) bool { return other == t })
	v.pace.count(name, time.Since(v.began))
}

// dueTurns returns the turns that may be given now, and the time until the next of the others.
func (v *virtual) dueTurns() (moves []move, next time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	next = forever
	for _, t := range v.turns {
		if wait := v.pace.due(t.name) - time.Since(v.began); wait > 0 {
			next = min(next, wait)
		} else {
			moves = append(moves, move{source: t.source, name: t.name, since: t.since, make: func() { close(t.leave) }})
		}
	}
	return moves, next
}

// isRepeating reports whether the controller has used up its free repeats of anything.
func (v *virtual) isRepeating() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, r := range v.pace {
		if r.count >= freeRepeats {
			return true
		}
	}
	return false
}

func (v *virtual) forgetRepeats() {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.pace)
}
