package tap

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// answerPatience is how long bytes that reach no handler are expected to get an answer.
const answerPatience = 250 * time.Millisecond

// Wire is what a virtual clock has to know before it jumps. Unlike in [Status], Leases, Events and routine count.
type Wire struct {
	// InFlight says that something is on its way, and needs no time to pass. RenewsLease says that it is about a Lease.
	InFlight, RenewsLease bool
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
		InFlight:    max(a.serving, a.busy+a.routine) > a.delayed || slices.ContainsFunc(t.watches, func(w *watch) bool { return w.isBehind(now, true) }),
		RenewsLease: a.leases > 0, Waits: a.delayed > 0 || t.awaitsWatch(),
		Requests: a.requests, Work: a.work, Delivered: a.delivered, LastActivity: a.last,
	}
	for _, s := range t.servers {
		wire.Ports = append(wire.Ports, s.listener.Addr().(*net.TCPAddr).AddrPort().Port())
		for key := range s.open.set.Range {
			conn := key.(*trackedConn)
			wire.Ends = append(wire.Ends, End{conn.written.Load(), conn.read.Load()})
			if since := conn.owedSince.Load(); since != nil && now.Sub(*since) < answerPatience {
				wire.InFlight = true
			}
		}
	}
	return wire
}

// count raises a counter of the activity until done.
func (t *Tap) count(counter *int) (done func()) {
	add := func(n int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		*counter += n
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

type servedKey struct{}

// serving keeps a request in flight from its first byte to its reply's last.
func (t *Tap) serving(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		served := t.count(&t.activity.serving)
		defer served()
		conn := request.Context().Value(connectionKey{}).(net.Conn)
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn()
		}
		tracked := conn.(*trackedConn)
		tracked.owedSince.Store(nil)
		defer func() {
			// The end of a stream is written after this.
			if request.ProtoMajor > 1 && request.Context().Err() == nil {
				tracked.owe()
			}
		}()
		handler.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), servedKey{}, served)))
		if request.ProtoMajor == 1 && request.Header.Get("Upgrade") == "" {
			_ = http.NewResponseController(w).Flush() // The client may have gone.
		}
	})
}

// servedIn returns what ends a request's time in flight early, as a reply that stays open has to.
func servedIn(request *http.Request) func() {
	if served, onSocket := request.Context().Value(servedKey{}).(func()); onSocket {
		return served
	}
	return func() {}
}
