package simulation

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"github.com/reconverge/reconverge/internal/tap"
)

// Clients hold a lock while they ask for these, and a goroutine that waits for a lock stops the clock.
var discoveryPath = regexp.MustCompile(`^/(api(/[^/]+)?|apis(/[^/]+){0,2})$`)

// send takes no virtual time, unless a fault delays the request.
func (v *virtual) send(l *life, request *http.Request) (*http.Response, error) {
	if !discoveryPath.MatchString(request.URL.Path) {
		v.admitRequest(l, fmt.Sprintf("%s %s %s", request.Method, request.URL.Path, reconcileID(request.Context())))
	}
	if err := l.refusal(request); err != nil {
		return nil, err
	}
	defer v.markBusy()
	var body []byte
	if request.Body != nil {
		var err error
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	f := &flight{}
	caller := reconcileIn(request.Context())
	v.outside(func() { f.launch(v.Tap.RoundTripper(clientName), request, body, caller) })
	for f.delay > 0 {
		err := v.waitOut(l, request, f.delay)
		v.outside(func() { f.resume(err) })
	}
	if f.err != nil {
		return nil, f.err
	}
	if from, ok := f.reply.Body.(tap.Stream); ok {
		f.reply.Body = v.openStream(request.Context(), from, f.reply.Header.Get("Content-Type"))
	} else if !discoveryPath.MatchString(request.URL.Path) {
		if v.outside(func() { f.err = v.restamp(f.reply) }); f.err != nil {
			return nil, f.err
		}
	}
	f.reply.Request = request
	return f.reply, nil
}

// restamp is called from outside the bubble.
func (v *virtual) restamp(reply *http.Response) error {
	if v.lead() >= leastLead {
		// The reply may hold an object that the mirror is yet to tell of.
		if err := v.Cluster.Mirror.Sync(context.Background()); err != nil {
			return err
		}
	}
	if !v.stamps.any() {
		return nil
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	data = v.stamps.inReply(data, reply.Header.Get("Content-Type"))
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
	return err
}

func (v *virtual) waitOut(l *life, request *http.Request, delay time.Duration) error {
	v.delayed.Add(1)
	defer v.delayed.Add(-1)
	v.markBusy()
	select {
	case <-time.After(delay):
	case <-request.Context().Done():
	case <-l.ctx.Done():
	}
	return l.refusal(request)
}

// flight is a request outside the bubble. It stops at its end, or at a delay that the bubble is to wait out.
type flight struct {
	stopped chan struct{}
	resumed chan error

	delay time.Duration
	reply *http.Response
	err   error
}

func (f *flight) launch(to http.RoundTripper, original *http.Request, body []byte, caller string) {
	f.stopped, f.resumed = make(chan struct{}), make(chan error)
	request := original.Clone(tap.WithCaller(context.Background(), tap.Caller{Name: caller, Sleep: f.sleep}))
	if request.Body != nil {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	go func() {
		f.reply, f.err = to.RoundTrip(request) //nolint:bodyclose // The controller does.
		close(f.stopped)
	}()
	<-f.stopped
}

func (f *flight) sleep(delay time.Duration) error {
	f.delay = delay
	f.stopped <- struct{}{}
	return <-f.resumed
}

func (f *flight) resume(err error) {
	f.delay = 0
	f.resumed <- err
	<-f.stopped
}
