package simulation

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// clientName is what the tap calls the controller.
	clientName = "replica-1"
	// maxEqualEvents is how often the trace takes the same lookup or reconcile within one wait.
	maxEqualEvents = 3
)

// world is all that differs for a manager between virtual and real time.
type world interface {
	// send carries a request to the tap.
	send(l *life, request *http.Request) (*http.Response, error)
	// admit returns when a reconcile may start.
	admit(l *life, controller, reconcile string)
	// outside runs f on the real clock.
	outside(f func())
	// mark lets the recorder read the present time.
	mark()
	// markBusy marks, and says that the controller is not idle.
	markBusy()
}

// host starts and ends the managers of one run.
type host struct {
	subject.Setting
	launcher *Launcher
	world    world
	// certDir holds the key pair for webhooks, if the scenario has any.
	certDir string
	current atomic.Pointer[life]

	mu    sync.Mutex
	equal map[likeness]int
}

func (h *host) start() {
	if h.current.Load() == nil {
		h.note("starts")
		h.Tap.ResetPollDetection()
		l := newLife(h)
		h.current.Store(l)
		go l.run()
	}
}

// stop ends the manager. awaitEnd gives it time to shut down.
func (h *host) stop(kill bool, awaitEnd func(*life) error) (err error) {
	l := h.current.Load()
	if l == nil {
		return nil
	}
	if kill {
		h.note("is killed")
	} else {
		h.note("is stopped")
		l.cancel()
		err = awaitEnd(l)
	}
	h.bury(l)
	return err
}

// kill cuts the manager off from the world. It may be called from anywhere.
func (h *host) kill() *life {
	l := h.current.Load()
	if l != nil && l.dead.CompareAndSwap(false, true) {
		h.Recorder.Record(trace.Event{Type: trace.Lifecycle, Text: "the controller is killed"})
	}
	return l
}

func (h *host) bury(l *life) {
	l.dead.Store(true)
	l.cancel()
	h.current.Store(nil)
	h.world.outside(func() { h.Tap.Forget(clientName) })
}

// supervise starts again what a fault killed, and reports a manager that ended by itself.
func (h *host) supervise() (restarted bool, err error) {
	l := h.current.Load()
	if l == nil || !l.dead.Load() {
		return false, nil
	}
	h.bury(l)
	if exit := l.exit.Load(); exit != nil {
		h.note("ends: " + exit.State)
		return false, exit
	}
	h.start()
	return true, nil
}

// Failover implements [subject.Subject].
func (*host) Failover(context.Context) error {
	return errors.New("a manager in a Go test has no replica to fail over to")
}

func (h *host) note(what string) {
	h.world.markBusy()
	h.Recorder.Record(trace.Event{Type: trace.Lifecycle, Text: "the controller " + what})
}

// likeness is what tells one lookup or reconcile from another.
type likeness struct {
	step, code             int
	object                 object.Key
	verb, origin, by, text string
}

// recordSome keeps a controller that reads in a loop from flooding the trace.
func (h *host) recordSome(event trace.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.equal == nil {
		h.equal = map[likeness]int{}
	}
	like := likeness{h.Recorder.Step(), event.Code, event.Object, event.Verb, event.Origin, event.By, event.Text}
	if h.equal[like]++; h.equal[like] <= maxEqualEvents {
		h.Recorder.Record(event)
	}
}

// recordAfresh makes sure that the trace shows what follows a change of the inputs.
func (h *host) recordAfresh() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.equal)
}
