// Package inject holds the armed faults of one run, and decides which call each one hits.
package inject

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Set is the faults of one run. It is safe for concurrent use.
type Set struct {
	recorder *trace.Recorder

	// changing makes subscribers hear of changes in order. They run without mu, so they may use the faults.
	changing    sync.Mutex
	subscribers []func(fault *Armed, healed bool)

	mu        sync.Mutex
	faults    []*Armed
	hits      []string
	lastFired time.Time
}

// New returns an empty set that records the faults that fire.
func New(recorder *trace.Recorder) *Set { return &Set{recorder: recorder} }

// Subscribe has notify called inside each Arm and Heal, and at once for each fault in force.
func (s *Set) Subscribe(notify func(fault *Armed, healed bool)) {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.subscribers = append(s.subscribers, notify)
	for _, fault := range s.filter((*Armed).inForce) {
		notify(fault, false)
	}
}

// Arm puts a fault in force.
func (s *Set) Arm(fault chaos.Fault) {
	s.changing.Lock()
	defer s.changing.Unlock()
	armed := &Armed{Fault: fault, set: s}
	s.mu.Lock()
	s.faults = append(s.faults, armed)
	s.mu.Unlock()
	for _, notify := range s.subscribers {
		notify(armed, false)
	}
}

// Heal ends the faults of that name or, given "", all.
func (s *Set) Heal(name string) {
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, armed := range s.filter(func(a *Armed) bool { return !a.healed && allows(name, a.Fault.Name) }) {
		s.mu.Lock()
		armed.healed = true
		s.mu.Unlock()
		for _, notify := range s.subscribers {
			notify(armed, true)
		}
	}
}

// Clear ends all faults, and forgets them.
func (s *Set) Clear() {
	s.Heal("")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults, s.hits, s.lastFired = nil, nil, time.Time{}
}

// Strike counts the call against each fault that matches it, and fires the first that is due.
func (s *Set) Strike(call Call) (chaos.Fault, bool) {
	armed := s.Claim(call)
	if armed == nil {
		return chaos.Fault{}, false
	}
	armed.Fire(call)
	return armed.Fault, true
}

// Claim is the first half of Strike, for a caller that learns only later whether
// the fault applies. It returns nil, or a fault on which to call Fire or Release.
// A second fault that is due on the same call waits for its next match.
func (s *Set) Claim(call Call) *Armed {
	s.mu.Lock()
	defer s.mu.Unlock()
	var due *Armed
	for _, armed := range s.faults {
		if armed.healed || !matches(armed.Fault, call) {
			continue
		}
		armed.matched++
		if due == nil && armed.matched >= armed.Fault.Match.Nth && armed.inForce() {
			armed.claimed++
			due = armed
		}
	}
	return due
}

// Unfired returns the faults that were armed and never fired, optional ones too.
func (s *Set) Unfired() []chaos.Fault {
	var faults []chaos.Fault
	for _, armed := range s.filter(func(a *Armed) bool { return !a.fired }) {
		faults = append(faults, armed.Fault)
	}
	return faults
}

// Fired says where faults fired, such as "500 on update APIKey a/b/status at step 2".
// Repeats on the same call are left out.
func (s *Set) Fired() []string {
	s.mu.Lock()
	places := slices.Clone(s.hits)
	s.mu.Unlock()
	if len(places) == 0 {
		return nil
	}
	events := s.recorder.Events()
	for i, text := range places {
		if at := slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.Fault && e.Text == text }); at >= 0 {
			places[i] = fmt.Sprintf("%s at step %d", text, events[at].Step)
		}
	}
	return places
}

// Active reports whether a lasting fault is in force or a fault on requests can still fire.
func (s *Set) Active() bool { return len(s.filter((*Armed).inForce)) > 0 }

// LastFired is when a fault last had an effect, or zero.
func (s *Set) LastFired() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastFired
}

func (s *Set) filter(keep func(*Armed) bool) []*Armed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.faults), func(a *Armed) bool { return !keep(a) })
}
