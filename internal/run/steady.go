package run

import (
	"sync"

	"github.com/reconverge/reconverge/internal/judge/state"
)

// restartSample is how often a state is restarted on before only one run in so many is. A race at start-up needs several tries.
const restartSample = 8

// Steady remembers the end states that a restart does not change. A restarted controller
// knows nothing but the cluster, so runs that end alike need not each try it.
// The zero value is ready for concurrent use.
type Steady struct {
	mu     sync.Mutex
	states map[state.Fingerprint]*steadiness
	// rewritten are the places that a restart has changed in some run.
	rewritten map[state.Place]bool
}

type steadiness struct {
	unchanged, arrivals int
	changed             bool
}

func (s *Steady) with(end state.Fingerprint, use func(*steadiness)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states == nil {
		s.states = map[state.Fingerprint]*steadiness{}
	}
	if s.states[end] == nil {
		s.states[end] = &steadiness{}
	}
	use(s.states[end])
}

// spares reports whether a run that has come to this end may go without its restart.
func (s *Steady) spares(end state.Fingerprint) (spared bool) {
	s.with(end, func(k *steadiness) {
		k.arrivals++
		spared = !k.changed && k.unchanged >= restartSample && k.arrivals%restartSample != 0
	})
	return spared
}

func (s *Steady) note(end state.Fingerprint, unchanged bool) {
	s.with(end, func(k *steadiness) {
		if unchanged {
			k.unchanged++
		} else {
			k.changed = true
		}
	})
}

// isFirstToRewrite reports whether a restart has changed a place that none changed in an earlier run.
func (s *Steady) isFirstToRewrite(places []state.Place) (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rewritten == nil {
		s.rewritten = map[state.Place]bool{}
	}
	for _, place := range places {
		first, s.rewritten[place] = first || !s.rewritten[place], true
	}
	return first
}
