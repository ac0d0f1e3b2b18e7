// Package trace records what happened in a run, in order.
package trace

import (
	"net/http"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Type is the sort of thing that an event records.
type Type string

// The types of event.
const (
	// Step is the start of a step. Text describes it; Object is its first object, if any.
	Step Type = "step"
	// Request is a request of the controller, recorded when its status is known.
	Request Type = "request"
	// OthersRequest is a write of another actor, or a request that its role refuses.
	OthersRequest Type = "others-request"
	// Connection is a connection out of a sandbox that nothing answered. Text is its host and port.
	Connection Type = "connection"
	// Watch is a watch event that was passed to the controller. Verb is ADDED, MODIFIED or DELETED.
	Watch Type = "watch"
	// Fault is a fault that fired. Text describes it.
	Fault Type = "fault"
	// Change is a new version of an object. Verb is created, updated or deleted;
	// Text gives its conditions when those changed.
	Change Type = "change"
	// Lifecycle is a start, stop or exit of the controller, or a phase of judging. Text says which.
	Lifecycle Type = "lifecycle"
	// Jump is time that a virtual clock has skipped, up to At. Text says how much.
	Jump Type = "jump"
	// Output is a line that the controller printed.
	Output Type = "output"
)

// Event is one thing that happened. Of an object's content it holds only what a change has edited.
type Event struct {
	// At is the time since the run began, on the controller's clock.
	At   time.Duration `json:"at"`
	Type Type          `json:"type"`
	// Step is the number of the step under way, from 1. It is 0 before the
	// first, and one more than the last while the run is judged.
	Step int `json:"step"`
	// Actor is who made a request or a change. Other events have one only if they are about another than the controller.
	Actor  Actor      `json:"actor,omitempty"`
	Object object.Key `json:"object,omitzero"`
	// Resource is what a request asked for, as RBAC names it, such as deployments.
	Resource string `json:"resource,omitempty"`
	// Verb is the API verb of a request, or the HTTP method of a call to an external system.
	Verb        string `json:"verb,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	// Code is the HTTP status of a request, or 0 if it got no reply.
	Code int `json:"code,omitempty"`
	// Revision is the resourceVersion that a write returned, or that of a change or watch event.
	Revision uint64 `json:"revision,omitempty"`
	// External names the external system that a request went to. Text is then its path.
	External string `json:"external,omitempty"`
	// Origin is handler or reconcile for a lookup that the controller's cache answered.
	Origin string `json:"origin,omitempty"`
	// By names the reconcile that made a request or a lookup, or that starts, where the controller runs inside the test.
	By   string `json:"by,omitempty"`
	Text string `json:"text,omitempty"`
	// Edits are the first of the fields that an update changed, and MoreEdits counts the rest.
	Edits     []object.Edit `json:"edits,omitempty"`
	MoreEdits int           `json:"moreEdits,omitempty"`
	// Message is the server's own explanation of a request that it refused.
	Message string `json:"message,omitempty"`
	// Injected says that a fault answered the request, and not the server.
	Injected bool `json:"injected,omitempty"`
	// DryRun says that the request asked for nothing to be stored.
	DryRun bool `json:"dryRun,omitempty"`
	// FillsCache says that a list was an informer's, and no lookup.
	FillsCache bool `json:"fillsCache,omitempty"`
	// ClientRetries says that the client's library would itself repeat the request after a 429 or 5xx. A 408 gets past it.
	ClientRetries bool `json:"clientRetries,omitempty"`
}

// The Verbs of Lifecycle events.
const (
	// Reconcile marks the start of a reconcile.
	Reconcile = "reconcile"
	// Restart marks a restart that is only a check.
	Restart = "restart"
)

// IsWrite reports whether the event is a request of the controller that asks for a change.
func (e Event) IsWrite() bool { return e.Type == Request && e.asksForChange() }

// IsOthersWrite is IsWrite for the other actors.
func (e Event) IsOthersWrite() bool { return e.Type == OthersRequest && e.asksForChange() }

func (e Event) asksForChange() bool {
	switch e.Verb {
	case "create", "update", "patch", "delete", "deletecollection", "POST", "PUT", "PATCH", "DELETE":
		return true
	}
	return false
}

// IsOwnOutput reports whether the event is a line that the controller under test printed.
func (e Event) IsOwnOutput() bool { return e.Type == Output && e.Actor == "" }

// Succeeded reports whether a request got a 2xx reply, or the stream that it asked for.
func (e Event) Succeeded() bool { return e.Code/100 == 2 || e.Code == http.StatusSwitchingProtocols }
