// Package scenario defines the scenario format, and reads and writes it.
package scenario

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/convert"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	model "github.com/reconverge/reconverge/internal/model/scenario"
)

// Load reads and validates the scenarios in files and folders. Folders are read
// recursively in name order, and manifests in them are passed over. The
// scenarios hold every object that they refer to. Any error is an [*Error].
func Load(paths ...string) ([]*Scenario, error) {
	scenarios, err := scenariofile.Load(paths...)
	return convert.To[[]*Scenario](scenarios), public(err)
}

// LoadObjects reads manifests from files, folders (their files, in name order)
// and kustomizations, without the fields that a server adds. Any error is an [*Error].
func LoadObjects(paths ...string) (Objects, error) {
	objects, err := scenariofile.LoadObjects(paths...)
	return convert.To[Objects](objects), public(err)
}

// Marshal returns the scenario as one self-contained YAML document that [Load]
// reads back. Its objects are inline, Secrets with their data.
func (s *Scenario) Marshal() ([]byte, error) {
	data, err := scenariofile.Marshal(convert.To[*model.Scenario](s))
	return data, public(err)
}

// Validate returns the first mistake in the scenario as an [*Error], or nil.
// A scenario built in Go may leave APIVersion and Kind empty.
func (s *Scenario) Validate() error { return public(convert.To[*model.Scenario](s).Validate(nil)) }

func public(err error) error {
	if mistake, ok := errors.AsType[*model.Error](err); ok {
		return convert.To[*Error](mistake)
	}
	return err
}

// Errorf returns an [*Error] at this place.
func (s Source) Errorf(format string, args ...any) error {
	return &Error{Source: s, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string { return convert.To[*model.Error](e).Error() }

func (s Source) String() string { return model.Source(s).String() }

// String returns the step's name or else a short description, which never holds a Secret's value.
func (s Step) String() string { return convert.To[model.Step](s).String() }

// IsCheck reports whether the step only waits for something to be true.
func (s Step) IsCheck() bool { return convert.To[model.Step](s).IsCheck() }

// String returns a short phrase, such as "partition for 20s".
func (e Experiment) String() string { return convert.To[model.Experiment](e).String() }

// String returns the statement in a few words, such as "Widget team/a has Ready=True".
// It leaves out a Secret's data, and gives other values whole, so that reports can mask them.
func (e Expectation) String() string { return convert.To[model.Expectation](e).String() }

// String returns a form for sentences, such as "Secret team/token" or "Pod team/* with app=web".
func (r Ref) String() string { return model.Ref(r).String() }

// Matches reports whether the reference selects obj.
func (r Ref) Matches(obj *unstructured.Unstructured) bool { return model.Ref(r).Matches(obj) }

// MatchesName is [Ref.Matches] without the labels. The namespace of a
// cluster-scoped object is empty; as for kubectl, a namespace beside its kind does not exclude it.
func (r Ref) MatchesName(group, kind, namespace, name string) bool {
	return model.Ref(r).MatchesName(group, kind, namespace, name)
}
