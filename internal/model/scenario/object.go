package scenario

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Objects is a list of Kubernetes objects. A file gives it as a path (file,
// folder or kustomization), an inline object, or a list of these.
type Objects []Object

// Object is a manifest and the place where it was written.
type Object struct {
	*unstructured.Unstructured
	Source Source
}

// UnmarshalJSON reads a manifest that was saved alone.
func (o *Object) UnmarshalJSON(data []byte) error {
	o.Unstructured = &unstructured.Unstructured{}
	return o.Unstructured.UnmarshalJSON(data)
}

// Ref selects objects of one kind.
type Ref struct {
	// APIVersion tells apart kinds of the same name; only its group counts.
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is the kind, as Kind or Kind.group.
	Kind string `json:"kind,omitempty"`
	// Namespace is the namespace; * stands for any run of characters. Default: default when Name is set, otherwise all.
	Namespace string `json:"namespace,omitempty"`
	// Name is the name; * stands for any run of characters. Default: any.
	Name string `json:"name,omitempty"`
	// Labels must all be on the object.
	Labels map[string]string `json:"labels,omitempty"`
}

// Source is a place in a user's file. It is zero for values built in Go.
type Source struct {
	File string
	Line int
}

func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// Errorf returns an [*Error] at this place.
func (s Source) Errorf(format string, args ...any) error {
	return &Error{Source: s, Err: fmt.Errorf(format, args...)}
}

// Error is a mistake in the user's input, as opposed to a finding or a failure of the harness.
type Error struct {
	Source Source
	Err    error
}

func (e *Error) Error() string {
	if e.Source.File == "" {
		return e.Err.Error()
	}
	return e.Source.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Key returns the manifest's key as it was written.
func (o Object) Key() object.Key { return object.KeyOf(o.Unstructured) }

// IsCRD reports whether the manifest is a CustomResourceDefinition.
func (o Object) IsCRD() bool { return o.Key().IsCRD() }
