package tap

import (
	"context"
	"net/http"
	"sync"
	"time"
)

func (e *exchange) openWatch() (*http.Response, error) {
	t := e.tap
	w := &watch{
		request: e.request, selection: selectionOf(e.scope()), tap: t, moved: sync.NewCond(&t.mu),
		listing: e.StreamsList && e.flag("allowWatchBookmarks"),
	}
	from := parseRevision(e.query.Get("resourceVersion"))
	resumes := from != 0 && !e.StreamsList
	view := e.staleView(from)
	switch {
	case e.StreamsList && view != nil:
		// A streaming list is never stale. A server that lacks the feature says
		// this, and the client falls back to a list that may be.
		e.awaitRetry(nil)
		e.injected = true
		return statusReply(e.http, failure(http.StatusUnprocessableEntity, "sendInitialEvents is forbidden for watch: "+injectedMessage)), nil
	case resumes:
		w.start, w.stale = from, view
	case !w.listing:
		// Nothing marks the end of this watch's initial list. What is newer than now counts as a change.
		w.start = t.upstream.revision(e.http.Context(), e.collection)
	}

	client := e.http.Context()
	var ctx context.Context
	ctx, w.stopUpstream = context.WithCancel(client)
	e.http.Header.Del("Accept-Encoding") // The tap must see where events end.
	reply, err := t.upstream.watch(e.http.WithContext(ctx))
	if err != nil || reply.StatusCode != http.StatusOK {
		defer w.stopUpstream()
		if err == nil {
			err = buffer(reply)
		}
		if err != nil {
			return nil, err
		}
		return reply, nil
	}
	w.framing = framingOf(reply.Header.Get("Content-Type"))
	w.register(resumes)
	context.AfterFunc(ctx, func() {
		if client.Err() != nil {
			w.abandon(client.Err())
		}
	})
	go w.pump(reply.Body)
	reply.Body, reply.ContentLength = w, -1
	reply.Header.Del("Content-Length")
	return reply, nil
}

func (w *watch) register(resumes bool) {
	t := w.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	w.opened, w.flushed = time.Now(), w.start
	t.cacheLists.noteWatch(w.request)
	kind := w.Object.GroupKind()
	switch {
	case t.closed:
		w.finish(nil, errCut)
		return
	case resumes && w.start < t.expired[kind]:
		w.expire()
		t.dropAwaited(w.scope())
		t.await(w.request, nil)
		return
	}
	t.watches = append(t.watches, w)
	t.activity.lastWatch = w.opened
	t.dropAwaited(w.scope())
	for _, change := range t.history[kind] {
		if (w.start != 0 || w.listing) && w.selects(change) {
			w.expect(change.Revision, false)
		}
	}
}
