package tap

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// freeze is the kinds whose events are held. With none, all are.
type freeze struct{ kinds []schema.GroupKind }

// Freeze holds the events of some kinds, or else of every watch, until thaw is called. It is not a fault, and is not recorded.
func (t *Tap) Freeze(kinds ...schema.GroupKind) (thaw func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := &freeze{kinds}
	t.freezes = append(t.freezes, own)
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.freezes = slices.DeleteFunc(t.freezes, func(f *freeze) bool { return f == own })
		for _, w := range t.watches {
			w.release()
		}
	})
}

// isHeld reports whether the event of that revision must wait. A bookmark waits
// like any other, or the client would resume from beyond what it has seen.
func (w *watch) isHeld(revision uint64) bool {
	frozen := func(f *freeze) bool { return len(f.kinds) == 0 || slices.Contains(f.kinds, w.Object.GroupKind()) }
	return slices.ContainsFunc(w.tap.freezes, frozen) || slices.ContainsFunc(w.tap.lasting, func(l *lasting) bool { return l.holds(w, revision) })
}

func (l *lasting) holds(w *watch, revision uint64) bool {
	if l.holdsEvents {
		return l.Covers(w.Object)
	}
	return l == w.stale && revision > l.revision
}

func (w *watch) noteHeld(f frame) {
	for _, l := range w.tap.lasting {
		if l.holds(w, f.revision) {
			l.Affected(w.keyOf(f))
		}
	}
}

func (w *watch) release() {
	w.released = time.Now()
	w.moved.Broadcast()
}

// expire ends the watch as a server does that has compacted the events which the client lacks.
func (w *watch) expire() {
	gone := failure(http.StatusGone, "too old resource version: "+injectedMessage)
	w.finish([]frame{w.framing.encode(apiwatch.Error, gone)}, io.EOF)
}

// timeOut ends the watch as a server does when its time is up: with a bookmark, if the client
// takes them. Without one, client-go takes a short and empty watch for a failure, and lists again.
func (w *watch) timeOut() {
	accept := w.http.Header.Get("Accept")
	if !w.flag("allowWatchBookmarks") || w.listing || w.unflushedInitial > 0 || w.flushed == 0 || strings.Contains(accept, "as=Table") {
		w.finish(nil, io.EOF)
		return
	}
	revision := w.flushed
	if w.current != nil {
		revision = max(revision, w.current.revision)
	}
	bookmark := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.FormatUint(revision, 10)}}
	bookmark.SetGroupVersionKind(w.resource.GroupVersion().WithKind(w.Object.Kind))
	if strings.Contains(accept, "as=PartialObjectMetadata") {
		bookmark.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	}
	w.finish([]frame{w.framing.encode(apiwatch.Bookmark, bookmark)}, io.EOF)
}

// staleView returns the view, if any, that may serve a read which asks for nothing older than the revision.
func (e *exchange) staleView(notOlderThan uint64) *lasting {
	e.tap.mu.Lock()
	defer e.tap.mu.Unlock()
	return e.tap.findLasting(func(l *lasting) bool {
		return l.Covers(e.Object) && l.revision != 0 && notOlderThan <= l.revision
	})
}

// listFromStaleView turns a list that accepts stale data into one of the view's exact revision.
func (e *exchange) listFromStaleView() {
	asked := e.query.Get("resourceVersion")
	if asked == "" || e.query.Has("continue") || e.query.Get("resourceVersionMatch") == string(metav1.ResourceVersionMatchExact) {
		return
	}
	view := e.staleView(parseRevision(asked))
	if view == nil {
		return
	}
	query := e.http.URL.Query()
	query.Set("resourceVersion", strconv.FormatUint(view.revision, 10))
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	e.http.URL.RawQuery = query.Encode()
	view.Affected(e.Object)
}
