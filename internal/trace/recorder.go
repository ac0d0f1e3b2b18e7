package trace

import (
	"slices"
	"sync"
	"time"
)

// Limits on what one run keeps, so that a hot loop or a flood of output cannot fill memory.
const (
	maxEvents      = 50_000
	maxOutputLines = 2_000
)

// Recorder collects the events of one run. It is safe for concurrent use.
type Recorder struct {
	clock func() time.Duration

	mu     sync.Mutex
	step   int
	events []Event
	output []Event
}

// NewRecorder returns a recorder that stamps events with clock.
func NewRecorder(clock func() time.Duration) *Recorder {
	return &Recorder{clock: clock}
}

// SetStep makes later events belong to the given step.
func (r *Recorder) SetStep(step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.step = step
}

// Step returns the number of the step under way.
func (r *Recorder) Step() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.step
}

// Record adds an event, and fills in its time and step.
func (r *Recorder) Record(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event.At, event.Step = r.clock(), r.step
	if event.Type == Output {
		r.output = appendBounded(r.output, event, maxOutputLines)
	} else {
		r.events = appendBounded(r.events, event, maxEvents)
	}
}

// Events returns what was recorded so far, in order.
func (r *Recorder) Events() []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.Concat(r.events, r.output)
	slices.SortStableFunc(all, func(a, b Event) int { return int(a.At - b.At) })
	return all
}

// appendBounded drops from the middle: the beginning shows the cause, and the end the symptom.
func appendBounded(events []Event, event Event, limit int) []Event {
	if len(events) >= limit {
		events = slices.Delete(events, limit/2, limit*3/4)
	}
	return append(events, event)
}
