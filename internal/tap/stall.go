package tap

import "sync"

// stall keeps writes waiting until released is closed.
type stall struct {
	writes   int
	released chan struct{}
}

// StallWrites keeps each write that arrives waiting, and with it whatever made it, until release is called.
// stop lets later writes pass, and says how many are waiting. It is not a fault, and is not recorded.
func (t *Tap) StallWrites() (stop func() int, release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := &stall{released: make(chan struct{})}
	t.stall = own
	stop = func() int {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.stall == own {
			t.stall = nil
		}
		return own.writes
	}
	return stop, sync.OnceFunc(func() { stop(); close(own.released) })
}

func (e *exchange) awaitRelease() error {
	// A virtual clock stands still while a request is under way.
	if !e.IsWrite() || e.Object.IsBookkeeping() || callerOf(e.http).Sleep != nil {
		return nil
	}
	e.tap.mu.Lock()
	current := e.tap.stall
	if current != nil {
		current.writes++
	}
	e.tap.mu.Unlock()
	if current == nil {
		return nil
	}
	select {
	case <-current.released:
		return nil
	case <-e.http.Context().Done():
		return e.http.Context().Err()
	case <-e.tap.life.Done():
		return errClosed
	}
}
