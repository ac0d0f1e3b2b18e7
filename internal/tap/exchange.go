package tap

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// exchange takes one request past the faults to its reply.
type exchange struct {
	*request
	tap *Tap
	// forward gets the reply from the other side.
	forward func() (*http.Response, error)

	// busy is whether the exchange keeps the controller from being idle.
	busy bool
	// code is the status that the controller gets, or 0.
	code int
	// answer is the object in the reply to a write, or the Status of a failure.
	answer metadata
	// injected says that a fault decided what the client gets.
	injected bool
}

func (t *Tap) roundTrip(client string, original *http.Request) (*http.Response, error) {
	e := &exchange{request: parseRequest(original, t.options.KindOf), tap: t}
	e.client, e.forward = client, e.forwardToAPI
	return e.run()
}

func (e *exchange) run() (*http.Response, error) {
	if fits, err := e.readBody(); err != nil {
		return nil, err
	} else if !fits {
		return statusReply(e.http, failure(http.StatusRequestEntityTooLarge, "the tap takes requests of up to 16 MiB")), nil
	}
	if err := e.begin(); err != nil {
		return nil, err
	}
	defer e.end()
	defer func() {
		if (e.Verb == "watch" || e.isOpenEnded()) && e.code != 0 && e.code < http.StatusBadRequest {
			e.rest()
		}
		if e.Subresource == "exec" && e.code == http.StatusSwitchingProtocols {
			e.awaitCommand()
		}
	}()
	if err := e.awaitRelease(); err != nil {
		return nil, err
	}

	if outage := e.outage(); outage != nil {
		return e.refuse(outage, nil, errOutage)
	}
	armed := e.tap.options.Faults.Claim(e.Call)
	if armed == nil {
		return e.pass(nil)
	}
	return e.strike(armed, armed.Fault.Type.Definition().Request)
}

// strike does to the request what a fault that has claimed it calls for.
func (e *exchange) strike(armed *inject.Armed, effect *chaos.Request) (*http.Response, error) {
	if effect.Forwards && !effect.Replies {
		return e.pass(armed)
	}
	if effect.Touches && !e.touch() {
		armed.Release()
		return e.pass(nil)
	}
	armed.Fire(e.Call)
	if effect.Delays {
		if err := e.delay(armed.Fault.Delay.Duration); err != nil {
			return e.refuse(nil, nil, err)
		}
	}
	switch {
	case effect.Forwards:
		return e.pass(nil)
	case effect.Kills:
		e.injected = true
		e.record()
		e.tap.options.Kill(e.client)
		return nil, errCut
	case effect.Fails:
		return e.refuse(armed, injectedReply(e.request, armed.Fault.StatusCode()), nil)
	}
	return e.refuse(armed, nil, errCut)
}

// refuse answers in place of the server.
func (e *exchange) refuse(by *inject.Armed, reply *http.Response, err error) (*http.Response, error) {
	if reply != nil {
		e.code, e.answer = reply.StatusCode, readReply(reply)
	}
	e.injected = true
	e.record()
	if by != nil {
		e.awaitRetry(by)
	}
	return reply, err
}

// pass forwards the request. after is a claimed fault that acts on the reply, or nil.
func (e *exchange) pass(after *inject.Armed) (*http.Response, error) {
	reply, err := e.forwardUnderRole()
	status := 0
	if err == nil {
		status = reply.StatusCode
		e.note(reply)
	}
	if status == http.StatusNotFound || status == http.StatusForbidden {
		e.stopAwaiting() // The client is back, and it is no longer a fault that refuses it.
	}
	kills := after != nil && after.Fault.Type.Definition().Request.Kills
	if after != nil && (err != nil || kills && status >= http.StatusBadRequest) {
		after.Release()
		after = nil
	}
	outage := e.outage()
	if e.injected = e.injected || after != nil || outage != nil; after == nil && outage == nil {
		e.code = status
	}
	e.record()
	if after != nil {
		after.Fire(e.Call)
	}
	if created := e.tap.options.Created; created != nil && e.stores() && e.Subresource == "" && status == http.StatusCreated {
		created(e.Object, types.UID(e.answer.uid))
	}
	if e.stores() && (status < http.StatusBadRequest || status >= http.StatusInternalServerError) {
		e.tap.options.Wrote(e.Object, e.answer.revision)
		if clock := e.tap.options.Clock; clock != nil && !isLease(e.Object) {
			clock.Wrote()
		}
	}
	if after == nil && outage == nil {
		return reply, err
	}

	if err == nil {
		reply.Body.Close()
	}
	if after != nil && kills {
		e.tap.options.Kill(e.client)
		return nil, errCut
	}
	e.awaitRetry(cmp.Or(outage, after))
	if outage != nil {
		return nil, errOutage
	}
	return nil, errCut
}

// note takes from a reply what the trace needs.
func (e *exchange) note(reply *http.Response) {
	succeeded := reply.StatusCode < http.StatusBadRequest
	if e.External != "" || succeeded && (!e.IsWrite() || e.Verb == "deletecollection" || e.isOpenEnded()) {
		return
	}
	e.answer = readReply(reply)
	e.Object.Name = cmp.Or(e.Object.Name, e.answer.name)
	if e.dryRun {
		e.answer.revision = 0
	}
	if succeeded && e.stores() && isLease(e.Object) && e.Verb != "delete" {
		e.tap.noteLeaseWrite(e.client, e.Object, e.answer.revision)
	}
}

func (e *exchange) delay(length time.Duration) error {
	e.markBusy()
	if sleep := callerOf(e.http).Sleep; sleep != nil {
		return sleep(length)
	}
	var virtually <-chan struct{}
	really := time.After(length)
	if e.tap.options.Clock != nil {
		over, resume := e.awaitClock(length)
		defer resume()
		virtually, really = over, nil
	}
	select {
	case <-really:
		return nil
	case <-virtually:
		return nil
	case <-e.http.Context().Done():
		return e.http.Context().Err()
	case <-e.tap.life.Done():
		return errClosed
	}
}

func (e *exchange) forwardToAPI() (*http.Response, error) {
	if refusal, err := e.tap.upstream.checkImpersonation(e.http); err != nil {
		return nil, err
	} else if refusal != nil {
		return statusReply(e.http, refusal), nil
	}
	if e.isOpenEnded() {
		reply, err := e.tap.upstream.send(e.http)
		if err == nil && reply.StatusCode >= http.StatusBadRequest {
			err = buffer(reply)
		}
		return reply, err
	}
	if e.Verb == "watch" {
		return e.openWatch()
	}
	if e.Verb == "list" {
		e.listFromStaleView()
	}
	start := time.Now()
	reply, err := e.tap.upstream.send(e.http.WithContext(e.context()))
	if err == nil {
		err = buffer(reply)
	}
	if err != nil {
		return nil, err
	}
	e.tap.observeLatency(time.Since(start))
	return reply, nil
}

// context lets a write outlive its sender, so that the tap learns whether it was applied.
func (e *exchange) context() context.Context {
	if e.IsWrite() {
		return e.tap.life
	}
	return e.http.Context()
}

func (e *exchange) record() {
	event := trace.Event{Type: trace.Request, Actor: trace.ByController, Resource: e.resource.Resource, Code: e.code, By: callerOf(e.http).Name, Injected: e.injected, DryRun: e.dryRun}
	if e.code >= http.StatusBadRequest && len(e.answer.message) <= maxMessageBytes {
		event.Message = e.answer.message
	}
	switch {
	case e.External != "":
		event.External, event.Verb, event.Text = e.External, e.Method, e.Path
	case e.resource.Resource == "":
		return
	// Without its Lease a controller does nothing at all.
	case e.Object.IsBookkeeping() && (!isLease(e.Object) || e.code != http.StatusForbidden):
		return
	default:
		event.Object, event.Verb, event.Subresource = e.Object, e.Verb, e.Subresource
		event.FillsCache, event.ClientRetries = e.FillsCache, e.clientRetries()
		event.Revision, event.Text = e.answer.revision, cmp.Or(e.command, e.answer.reason, e.GenerateName)
		if e.dryRun && e.answer.reason == "" {
			event.Text = "dry run"
		}
	}
	e.tap.options.Recorder.Record(event)
}
