package tap

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/tap/inject"
)

// awaited is a watch that a fault ended or refused. Its client is not idle until it has opened it again.
type awaited struct {
	scope scope
	// fault keeps the watch from opening for as long as it is in force. It may be nil.
	fault *inject.Armed
	since time.Time
}

func (t *Tap) await(r *request, fault *inject.Armed) {
	if !r.Object.IsBookkeeping() {
		t.awaited = append(t.awaited, &awaited{r.scope(), fault, t.now()})
	}
}

// awaitRetry notes that a fault refused the request, in case it was an informer's.
func (e *exchange) awaitRetry(fault *inject.Armed) {
	if e.Verb == "watch" || e.FillsCache {
		e.tap.mu.Lock()
		defer e.tap.mu.Unlock()
		e.tap.dropAwaited(e.scope())
		e.tap.await(e.request, fault)
	}
}

func (e *exchange) stopAwaiting() {
	if e.Verb == "watch" || e.FillsCache {
		e.tap.mu.Lock()
		defer e.tap.mu.Unlock()
		e.tap.dropAwaited(e.scope())
	}
}

// dropAwaited drops one, because a client may have several watches of the same scope.
func (t *Tap) dropAwaited(s scope) {
	if i := t.indexAwaited(s); i >= 0 {
		t.awaited = slices.Delete(t.awaited, i, i+1)
	}
}

func (t *Tap) indexAwaited(s scope) int {
	return slices.IndexFunc(t.awaited, func(a *awaited) bool { return a.scope == s })
}

func (t *Tap) awaitsWatch() (awaits bool) {
	now := t.now()
	t.awaited = slices.DeleteFunc(t.awaited, func(a *awaited) bool {
		if a.fault != nil {
			if a.fault.InForce() {
				return false
			}
			a.fault, a.since = nil, now
		}
		overdue := now.Sub(a.since) > reopenPatience
		awaits = awaits || !overdue
		return overdue
	})
	return awaits
}

// Forget says that a client's process is gone, so that no watch of it is open or expected back.
func (t *Tap) Forget(client string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.turnedAway = ""
	t.awaited = slices.DeleteFunc(t.awaited, func(a *awaited) bool { return a.scope.client == client || a.scope.client == "" })
	for _, w := range t.openWatches() {
		if w.client == client {
			w.finish(nil, errCut)
		}
	}
}
