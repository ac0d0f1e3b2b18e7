package tap

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// watch is the body of a watch's reply: a queue of events between the server and
// the client. Events leave it in order or not at all, and if not, the watch ends.
type watch struct {
	*request
	selection
	tap     *Tap
	framing framing
	opened  time.Time
	// start is the revision after which changes are news to the client, or 0 if a bookmark will tell.
	start uint64
	// stale is the stale view that this watch continues, or nil.
	stale        *lasting
	stopUpstream context.CancelFunc

	// The rest is guarded by tap.mu.
	moved       *sync.Cond
	queue       []frame
	queuedBytes int
	// ending is what Read returns after the last event.
	ending error
	// current is the event being read, of which unread remains.
	current *frame
	unread  []byte
	// listing lasts until the bookmark that ends a streaming list arrives.
	listing          bool
	unflushedInitial int
	// flushed is the revision that the client would resume from.
	flushed uint64
	// received is the revision up to which all events have come from the server.
	received uint64
	dues     []due
	// released is when a hold last ended.
	released time.Time
}

// pump moves events from the server into the queue.
func (w *watch) pump(body io.ReadCloser) {
	defer body.Close()
	stream := bufio.NewReaderSize(body, 16<<10)
	for {
		f, err := w.framing.read(stream)
		if !w.receive(f, err) {
			return
		}
	}
}

func (w *watch) receive(f frame, err error) (more bool) {
	w.tap.mu.Lock()
	defer w.tap.mu.Unlock()
	defer w.moved.Broadcast()
	switch {
	case w.ending != nil:
		return false
	case w.queuedBytes > maxQueueBytes:
		w.finish(nil, io.EOF) // As the server does with a client that is too slow.
		return false
	case len(f.bytes) > 0:
		w.enqueue(f)
	}
	w.ending = err
	return err == nil
}

func (w *watch) enqueue(f frame) {
	f.initial = w.listing || f.event == apiwatch.Added && f.revision != 0 && f.revision <= w.start
	w.listing = w.listing && !f.endsList
	w.queue = append(w.queue, f)
	w.queuedBytes += len(f.bytes)
	if !f.initial || f.endsList {
		w.received = max(w.received, f.revision)
	}
	if f.initial {
		w.unflushedInitial++
	} else if f.isChange() {
		w.expect(f.revision, w.tap.routine.beating[w.keyOf(f)])
		w.noteHeld(f)
	}
}

// Read gives one event at a time. That the reader is back for more shows that the one before was flushed.
func (w *watch) Read(p []byte) (int, error) {
	w.tap.mu.Lock()
	defer w.tap.mu.Unlock()
	for len(w.unread) == 0 {
		w.acknowledge()
		switch {
		case w.hasEvent():
			w.dequeue()
		case w.hasEnded():
			w.unregister()
			return 0, w.ending
		default:
			w.moved.Wait()
		}
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

func (w *watch) hasEvent() bool {
	return len(w.queue) > 0 && (w.queue[0].initial || !w.isHeld(w.queue[0].revision) || !w.isOpen())
}

func (w *watch) hasEnded() bool { return len(w.queue) == 0 && w.ending != nil }

func (w *watch) dequeue() {
	f := w.queue[0]
	w.queue[0] = frame{}
	w.queue, w.queuedBytes = w.queue[1:], w.queuedBytes-len(f.bytes)
	w.current, w.unread = &f, f.bytes
	if f.isChange() && !f.initial && !w.Object.IsBookkeeping() {
		w.tap.options.Recorder.Record(trace.Event{Type: trace.Watch, Object: w.keyOf(f), Verb: string(f.event), Revision: f.revision})
	}
}

func (w *watch) acknowledge() {
	f := w.current
	if f == nil {
		return
	}
	w.current = nil
	routine := false
	if f.initial {
		w.unflushedInitial--
	}
	if !f.initial || f.endsList { // An initial list is in no order of revision.
		routine = w.settle(f.revision)
	}
	if f.isChange() && !w.Object.IsBookkeeping() {
		w.tap.activity.delivered++
	}
	if (f.isChange() || f.endsList) && !routine && !w.Object.IsBookkeeping() {
		w.tap.activity.last = time.Now()
	}
}

// Close is called when the client has had enough.
func (w *watch) Close() error {
	w.abandon(io.ErrClosedPipe)
	return nil
}

func (w *watch) abandon(err error) {
	w.tap.mu.Lock()
	defer w.tap.mu.Unlock()
	if len(w.unread) == 0 {
		w.acknowledge()
	}
	w.finish(nil, err)
}

// finish ends the watch, with last in place of the events that wait.
func (w *watch) finish(last []frame, ending error) {
	w.queue, w.queuedBytes, w.ending = last, 0, ending
	w.unregister()
	w.moved.Broadcast()
}

func (w *watch) unregister() {
	w.tap.watches = slices.DeleteFunc(w.tap.watches, func(other *watch) bool { return other == w })
	w.stopUpstream()
}

func (w *watch) isOpen() bool { return slices.Contains(w.tap.watches, w) }

func (w *watch) keyOf(f frame) object.Key {
	return object.Key{Group: w.Object.Group, Kind: w.Object.Kind, Namespace: f.namespace, Name: f.name}
}

// openWatches returns a copy, so that the caller may finish them.
func (t *Tap) openWatches() []*watch { return slices.Clone(t.watches) }
