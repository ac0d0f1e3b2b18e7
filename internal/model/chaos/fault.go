// Package chaos defines the faults, one in each file. The public package of this name documents their fields.
package chaos

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Type says what a fault does when it fires.
type Type string

// Fault is armed by a step and lasts until a heal step or the end of the steps.
type Fault struct {
	Name     string          `json:"name,omitempty"`
	Type     Type            `json:"type"`
	Match    Match           `json:"match,omitzero"`
	Status   int             `json:"status,omitempty"`
	Delay    metav1.Duration `json:"delay,omitzero"`
	Optional bool            `json:"optional,omitempty"`
}

// Discovery is the Match.Kind of requests that are about no object.
const Discovery = "Discovery"

// Match selects requests.
type Match struct {
	Verb        string `json:"verb,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	From        Origin `json:"from,omitempty"`
	External    string `json:"external,omitempty"`
	Method      string `json:"method,omitempty"`
	Path        string `json:"path,omitempty"`
	Nth         int    `json:"nth,omitempty"`
	Times       int    `json:"times,omitempty"`
	Always      bool   `json:"always,omitempty"`
}

// Origin is the place in a controller where a cached lookup is made.
type Origin string

// The origins of a cached lookup.
const (
	FromHandler   Origin = "handler"
	FromReconcile Origin = "reconcile"
)
