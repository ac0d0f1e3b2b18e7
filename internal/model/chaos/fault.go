// Package chaos defines the faults, one in each file. The public package of this name documents their fields.
package chaos

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Type says what a fault does when it fires.
type Type string

// Fault is armed by a step and lasts until a heal step or the end of the steps.
type Fault struct {
	// Name lets a heal step end this fault alone.
	Name string `json:"name,omitempty"`
	// Type says what the fault does.
	Type Type `json:"type"`
	// Match selects the requests or watches. Default: all that the type applies to.
	Match Match `json:"match,omitzero"`
	// Status is the HTTP status of an error or lookup fault. Default: 500.
	Status int `json:"status,omitempty"`
	// Delay is the length of a delay fault.
	Delay metav1.Duration `json:"delay,omitzero"`
	// Optional lets a run pass although the fault never fired. Replay files set
	// it, because a fixed controller may no longer make the request.
	Optional bool `json:"optional,omitempty"`
}

// Discovery is the Match.Kind of requests that are about no object: API
// discovery, the OpenAPI documents and the server's version.
const Discovery = "Discovery"

// Match selects requests. An empty field matches anything, except that Leases,
// Events and discovery are matched only by an outage or by naming their kind.
type Match struct {
	// Verb is get, list, watch, create, update, patch, delete or deletecollection,
	// or read (get, list) or write (the last five). A list also matches a watch
	// that streams its initial list. Kills and lostReply default to write.
	Verb string `json:"verb,omitempty"`
	// Kind is the kind of object, as Kind or Kind.group.
	Kind string `json:"kind,omitempty"`
	// Namespace is the object's namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name; * stands for any run of characters.
	Name string `json:"name,omitempty"`
	// Subresource is a subresource such as status, or none for the object itself.
	Subresource string `json:"subresource,omitempty"`
	// From narrows a cached lookup to those made in a handler or in a reconcile.
	From Origin `json:"from,omitempty"`

	// External names an external system, whose calls are matched in place of the API server's.
	External string `json:"external,omitempty"`
	// Method is the HTTP method of a call to the external system.
	Method string `json:"method,omitempty"`
	// Path is the path of that call; * stands for any run of characters.
	Path string `json:"path,omitempty"`

	// Nth is the first match that fires, counted from the fault's step. Default: 1.
	Nth int `json:"nth,omitempty"`
	// Times is how many matches in a row fire. Default: 1, and for a lookup every one.
	Times int `json:"times,omitempty"`
	// Always fires on every match from the Nth until the fault is healed.
	Always bool `json:"always,omitempty"`
}

// Origin is the place in a controller where a cached lookup is made.
type Origin string

// The origins of a cached lookup.
const (
	FromHandler   Origin = "handler"
	FromReconcile Origin = "reconcile"
)
