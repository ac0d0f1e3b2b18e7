package tap

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// latencyHalfLife is how fast one slow reply is forgotten.
const latencyHalfLife = 2 * time.Second

// Status is what the tap knows of whether the controller is idle. Leases, Events,
// bookmarks and routine (see ResetPollDetection) make it neither busy nor active.
type Status struct {
	// Busy means that a request or a streaming list is under way, that an event
	// which is not held has yet to reach a client, or that a watch which a healed
	// fault ended or refused has yet to be opened again.
	Busy bool
	// LastActivity is the latest start or end of a request, delivered event or webhook call.
	LastActivity time.Time
	// LastFailure is the latest 409, 429, 5xx or missing reply.
	LastWatchOpened, LastFailure time.Time
	// Requests counts all so far, discovery and Leases too.
	Requests int
	// Watching is the kinds that have an open watch, sorted.
	Watching []schema.GroupKind
	// Latency is a decaying maximum of the API server's time to reply.
	Latency time.Duration
	// Leader is the client that last wrote a Lease.
	Leader string
	// Delivered counts the watch events that reached a client, those of initial lists too.
	Delivered int
}

type activity struct {
	// busy and routine count the exchanges in flight.
	busy, routine int
	// delayed counts those of them that wait for a virtual clock.
	delayed                      int
	last, lastWatch, lastFailure time.Time
	requests, delivered          int
	// work counts the requests that are not about Leases or Events.
	work      int
	leader    string
	latency   time.Duration
	latencyAt time.Time
}

// Status is cheap enough to poll.
func (t *Tap) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, a := time.Now(), &t.activity
	status := Status{
		Busy:         t.awaitsWatch() || a.busy > 0,
		LastActivity: a.last, LastWatchOpened: a.lastWatch, LastFailure: a.lastFailure,
		Requests: a.requests, Latency: a.latencyNow(now), Leader: a.leader, Delivered: a.delivered,
	}
	for _, w := range t.watches {
		status.Busy = status.Busy || w.isBehind(now, false)
		status.Watching = append(status.Watching, w.Object.GroupKind())
	}
	slices.SortFunc(status.Watching, func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
	})
	status.Watching = slices.Compact(status.Watching)
	return status
}

// HasRequested reports whether any request so far was for a kind.
func (t *Tap) HasRequested(kind schema.GroupKind) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.requested[kind]
}

func (a *activity) latencyNow(now time.Time) time.Duration {
	return time.Duration(float64(a.latency) * math.Exp2(-float64(now.Sub(a.latencyAt))/float64(latencyHalfLife)))
}

func (t *Tap) observeLatency(latency time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now, a := time.Now(), &t.activity; latency > a.latencyNow(now) {
		a.latency, a.latencyAt = latency, now
	}
}

func (e *exchange) begin() error {
	t := e.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return errClosed
	}
	t.activity.requests++
	t.requested[e.Object.GroupKind()] = true
	if !e.Object.IsBookkeeping() {
		t.activity.work++
	}
	if e.IsWrite() {
		t.writes.Add(1)
	}
	e.FillsCache = e.Verb == "list" && t.fillsCache(e.request)
	e.busy = !e.Object.IsBookkeeping() && !t.routine.expects(e.request)
	if e.busy {
		t.activity.busy++
		t.activity.last = time.Now()
	} else {
		t.activity.routine++
	}
	return nil
}

func (e *exchange) markBusy() {
	t := e.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	if !e.busy && !e.Object.IsBookkeeping() {
		e.busy = true
		t.activity.routine--
		t.activity.busy++
	}
}

func (e *exchange) end() {
	t := e.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.IsWrite() {
		t.writes.Done()
	}
	if e.busy {
		t.activity.busy--
	} else {
		t.activity.routine--
	}
	if e.Object.IsBookkeeping() {
		return
	}
	now := time.Now()
	if repeated := t.routine.count(e.request, e.code); e.busy || !repeated {
		t.activity.last = now
	}
	if e.code == 0 || e.code == http.StatusConflict || e.code == http.StatusTooManyRequests || e.code >= http.StatusInternalServerError {
		t.activity.lastFailure = now
	}
}
