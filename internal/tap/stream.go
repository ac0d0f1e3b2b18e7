package tap

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// arrivalPatience bounds the wait for an event that the tap expects and the server never sends.
const arrivalPatience = 20 * time.Second

// Caller is what a client of [Tap.RoundTripper] may tell about a request.
type Caller struct {
	// Name is the reconcile that makes it.
	Name string
	// Sleep waits out a delay fault on the client's own clock. Default: in real time.
	Sleep func(time.Duration) error
}

type callerKey struct{}

// WithCaller returns the context for a request of the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(request *http.Request) Caller {
	caller, _ := request.Context().Value(callerKey{}).(Caller)
	return caller
}

// Stream is the body of a watch's reply from [Tap.RoundTripper]. It lets a
// client choose the moment of each event, in place of reading them as they come.
type Stream interface {
	io.Closer
	Kind() schema.GroupKind
	// Peek reports whether Take has anything to give. The revision is that of a
	// change, and 0 for an initial list, a bookmark or the stream's end.
	Peek() (revision uint64, ready bool)
	// Take delivers one event or all that has come of an initial list. An error ends the stream.
	Take() ([]byte, error)
}

func (w *watch) Kind() schema.GroupKind { return w.Object.GroupKind() }

func (w *watch) Peek() (revision uint64, ready bool) {
	w.tap.mu.Lock()
	defer w.tap.mu.Unlock()
	if w.hasEvent() && w.queue[0].isChange() && !w.queue[0].initial {
		return w.queue[0].revision, true
	}
	return 0, w.hasEvent() || w.hasEnded()
}

func (w *watch) Take() (data []byte, err error) {
	w.tap.mu.Lock()
	defer w.tap.mu.Unlock()
	if w.hasEnded() {
		w.unregister()
		return nil, w.ending
	}
	for w.hasEvent() && (data == nil || w.queue[0].initial) {
		w.dequeue()
		data, w.unread = append(data, w.unread...), nil
		w.acknowledge()
	}
	return data, nil
}

// AwaitArrivals returns once the server has sent every watch its initial list and all changes told to Changed.
func (t *Tap) AwaitArrivals() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range t.openWatches() {
		if w.awaitsServer() {
			w.awaitServer()
		}
	}
}

func (w *watch) awaitServer() {
	giveUp := time.AfterFunc(arrivalPatience, func() {
		w.tap.mu.Lock()
		defer w.tap.mu.Unlock()
		if w.listing = false; len(w.dues) > 0 {
			w.received = max(w.received, w.dues[len(w.dues)-1].revision)
		}
		w.moved.Broadcast()
	})
	defer giveUp.Stop()
	for w.awaitsServer() {
		w.moved.Wait()
	}
}

func (w *watch) awaitsServer() bool {
	return w.ending == nil && (w.listing || len(w.dues) > 0 && w.dues[len(w.dues)-1].revision > w.received)
}

// AwaitsWatch reports whether a watch that a healed fault ended or refused has yet to be opened again.
func (t *Tap) AwaitsWatch() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.awaitsWatch()
}
