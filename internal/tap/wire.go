package tap

import (
	"context"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Wire is what a virtual clock has to know before it jumps. Unlike in [Status], Leases, Events and routine count.
type Wire struct {
	// InFlight says that something is on its way, and needs no time to pass.
	InFlight bool
	// Waits says that something is to come once time has passed: a delayed request, or a watch that a fault has ended.
	Waits bool
	// Requests and Delivered are as in [Status], and so is LastActivity.
	Requests, Delivered int
	LastActivity        time.Time
	// Work counts the requests that are not about Leases or Events.
	Work int
	// Ports are those that the tap listens on.
	Ports []uint16
	// Ends are the tap's ends of its connections.
	Ends []End
}

// End is the bytes that have passed one end of a connection.
type End struct{ Sent, Received uint64 }

// Wire is cheap enough to poll.
func (t *Tap) Wire() Wire {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, a := time.Now(), &t.activity
	wire := Wire{
		InFlight: a.busy+a.routine > a.delayed || slices.ContainsFunc(t.watches, func(w *watch) bool { return w.isBehind(now, true) }),
		Waits:    a.delayed > 0 || t.awaitsWatch(),
		Requests: a.requests, Work: a.work, Delivered: a.delivered, LastActivity: a.last,
	}
	for _, s := range t.servers {
		wire.Ports = append(wire.Ports, s.listener.Addr().(*net.TCPAddr).AddrPort().Port())
		for key := range s.open.set.Range {
			conn := key.(*trackedConn)
			wire.Ends = append(wire.Ends, End{conn.written.Load(), conn.handled.Load()})
			wire.InFlight = wire.InFlight || conn.unanswered.Load() > conn.resting.Load()
			if began := conn.commandBegan.Load(); began != nil && now.Sub(*began) < commandPatience {
				wire.InFlight = true
			}
		}
	}
	return wire
}

// noteState counts a request over HTTP/1 from its first byte to its reply's last.
func noteState(conn net.Conn, state http.ConnState) {
	if _, hasStreams := conn.(*streamCounter); hasStreams {
		return
	}
	if state == http.StateActive {
		trackedIn(conn).unanswered.Store(1)
	} else {
		trackedIn(conn).unanswered.Store(0)
	}
}

// connection is nil for a request that came over no socket.
func (e *exchange) connection() *trackedConn {
	if conn, isOnSocket := e.http.Context().Value(connectionKey{}).(net.Conn); isOnSocket {
		return trackedIn(conn)
	}
	return nil
}

// rest keeps a request from being in flight although it has no whole reply, until resume or its own end.
func (e *exchange) rest() (resume func()) {
	conn := e.connection()
	if conn == nil {
		return func() {}
	}
	conn.resting.Add(1)
	resume = sync.OnceFunc(func() { conn.resting.Add(-1) })
	context.AfterFunc(e.http.Context(), resume)
	return resume
}

// commandPatience bounds the wait for a client that leaves the connection of a finished command open.
const commandPatience = 3 * time.Second

// awaitCommand keeps an exec in flight until its connection closes. Nothing else shows its streams while they pass through the API server.
func (e *exchange) awaitCommand() {
	if conn := e.connection(); conn != nil {
		conn.commandBegan.Store(new(time.Now()))
	}
}

// awaitClock waits out a delay on a virtual clock, which has to be free to jump meanwhile.
func (e *exchange) awaitClock(length time.Duration) (over <-chan struct{}, resume func()) {
	t := e.tap
	count := func(n int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.activity.delayed += n
	}
	over, resumeOnSocket := t.options.Clock.After(length), e.rest()
	count(1)
	return over, func() { count(-1); resumeOnSocket() }
}
