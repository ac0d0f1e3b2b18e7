package inject

import (
	"math"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// maxHits bounds what Fired returns. The trace has the rest.
const maxHits = 100

// Armed is one fault of a Set.
type Armed struct {
	Fault chaos.Fault

	set *Set
	// The rest is guarded by set.mu.
	matched, claimed int
	fired, healed    bool
}

// Covers reports whether a fault on watches applies to the kind of key.
func (a *Armed) Covers(key object.Key) bool { return matchesKind(a.Fault.Match.Kind, key) }

// InForce reports whether the fault can still affect anything.
func (a *Armed) InForce() bool {
	a.set.mu.Lock()
	defer a.set.mu.Unlock()
	return a.inForce()
}

func (a *Armed) inForce() bool {
	if a.Fault.Type.OnRequest() {
		return !a.healed && a.claimed < a.times()
	}
	return !a.healed && !a.Fault.Type.Definition().Once
}

func (a *Armed) times() int {
	switch m := a.Fault.Match; {
	case m.Times > 0:
		return m.Times
	case m.Always || a.Fault.Type.Hits() == chaos.Lookups:
		return math.MaxInt
	}
	return 1
}

// Affected notes that a lasting fault had an effect, on key if there is one.
// Only the first effect goes into the trace.
func (a *Armed) Affected(key object.Key) {
	a.set.mu.Lock()
	defer a.set.mu.Unlock()
	a.set.lastFired = time.Now()
	if !a.fired {
		a.record(key, a.Fault.String())
	}
}

// Fire records that a claimed fault hit the call.
func (a *Armed) Fire(call Call) {
	a.set.mu.Lock()
	defer a.set.mu.Unlock()
	a.set.lastFired = time.Now()
	a.record(call.Object, a.Fault.Effect()+" "+call.String())
}

// Release gives a claim back, so that the fault hits the next match.
func (a *Armed) Release() {
	a.set.mu.Lock()
	defer a.set.mu.Unlock()
	a.claimed--
}

func (a *Armed) record(key object.Key, text string) {
	s := a.set
	a.fired = true
	s.recorder.Record(trace.Event{Type: trace.Fault, Object: key, External: a.Fault.Match.External, Text: text})
	if len(s.hits) < maxHits && !slices.Contains(s.hits, text) {
		s.hits = append(s.hits, text)
	}
}
