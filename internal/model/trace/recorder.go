package trace

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Limits on what one run keeps, so that a hot loop or a flood of output cannot fill memory.
const (
	maxEvents      = 50_000
	maxOutputLines = 2_000
	maxOutputBytes = 1 << 20
)

// Recorder collects the events of one run. It is safe for concurrent use.
type Recorder struct {
	clock func() time.Duration
	// into is set in a recorder for another actor.
	into  *Recorder
	actor Actor

	mu     sync.Mutex
	listen func(Event)
	step   int
	events []Event
	output []Event
	// outputBytes is the length of the texts in output.
	outputBytes int
	// jumped is what the clock has skipped since the last event, and landedAt when it last did.
	jumped, landedAt time.Duration
}

// NewRecorder returns a recorder that stamps events with clock.
func NewRecorder(clock func() time.Duration) *Recorder {
	return &Recorder{clock: clock}
}

// For returns the recorder for another actor than the controller. It passes on to r what matters of that actor, under its name.
func (r *Recorder) For(actor Actor) *Recorder { return &Recorder{into: r, actor: actor} }

func (r *Recorder) passOn(event Event) {
	switch event.Actor = r.actor; {
	case event.Type == Request && (event.IsWrite() || event.Code == http.StatusForbidden):
		event.Type = OthersRequest
	case event.Type == Request, event.Type == Watch:
		return
	case event.Type == Lifecycle:
		event.Text = strings.Replace(event.Text, "the controller", string(r.actor), 1)
	}
	r.into.Record(event)
}

// Listen has every later event passed on as it is recorded. listen must be quick, and must not call the recorder.
func (r *Recorder) Listen(listen func(Event)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listen = listen
}

// Clear forgets all events.
func (r *Recorder) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events, r.output, r.outputBytes, r.jumped = nil, nil, 0, 0
}

// SetStep makes later events belong to the given step.
func (r *Recorder) SetStep(step int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recordJumps()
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
	if r.into != nil {
		r.passOn(event)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recordJumps()
	event.At, event.Step = r.clock(), r.step
	r.add(event)
}

// Jumped notes that the clock has skipped some time. Jumps with no event between them become one.
func (r *Recorder) Jumped(span time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jumped, r.landedAt = r.jumped+span, r.clock()
}

func (r *Recorder) recordJumps() {
	// Shorter ones follow every step.
	const worthTelling = 3 * time.Second
	if r.jumped >= worthTelling {
		r.add(Event{Type: Jump, At: r.landedAt, Step: r.step, Text: "the clock jumps " + spelling.Span(r.jumped)})
	}
	r.jumped = 0
}

func (r *Recorder) add(event Event) {
	if r.listen != nil {
		r.listen(event)
	}
	if event.Type != Output {
		if len(r.events) >= maxEvents {
			r.events, _ = thin(r.events)
		}
		r.events = append(r.events, event)
		return
	}
	// Lines are dropped and not cut, because part of a Secret's value would not be masked.
	for len(r.output) >= maxOutputLines || r.outputBytes > maxOutputBytes {
		var freed int
		r.output, freed = thin(r.output)
		r.outputBytes -= freed
	}
	r.output, r.outputBytes = append(r.output, event), r.outputBytes+len(event.Text)
}

// Events returns what was recorded so far, in order.
func (r *Recorder) Events() []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.Concat(r.events, r.output)
	slices.SortStableFunc(all, func(a, b Event) int { return int(a.At - b.At) })
	return all
}

// thin drops from the middle: the beginning shows the cause, and the end the symptom.
func thin(events []Event) (kept []Event, freedBytes int) {
	from := len(events) / 2
	to := max(from+1, len(events)*3/4)
	for _, event := range events[from:to] {
		freedBytes += len(event.Text)
	}
	return slices.Delete(events, from, to), freedBytes
}
