package scenario

import (
	"context"
	"errors"
	"slices"
)

// action is all that is particular to one kind of step.
type action struct {
	// name is that of its field in a file. bare says that a file may give the name alone.
	name string
	bare bool
	// is reports whether a step has the field.
	is       func(Step) bool
	describe func(Step) string
	check    func(*validator, *Step)
	touches  func(Step) Effect
	take     func(context.Context, Runner, Step) error
	// refuse, if set, returns an error where the step cannot be taken.
	refuse func(Step, Platform) error
}

// Effect is what a step touches. The zero value touches nothing.
type Effect struct {
	// Objects and Refs name what it writes, or if Deletes is set, deletes. Anything says that it may change any input.
	Objects           Objects
	Refs              []Ref
	Deletes, Anything bool
	// Reads names what it only looks at.
	Reads []Ref
	// Checks says that it only waits for something to be true, and Waits that it only lets time pass.
	Checks, Waits bool
	// Hidden says that the cluster's state may not show all that it did.
	Hidden bool
	// Disturbs says that it begins or ends a fault, or acts on the controller, and leaves the inputs as they are.
	Disturbs bool
	// Restarts says that it ends the controller and starts it again.
	Restarts bool
	// Trigger is how a finding that follows from such a step names it. It is empty if the step is no cause by itself.
	Trigger string
	// From is the states in which the controller must be, and To the one that it is left in.
	From, To State
}

// Platform is what decides whether a step can be taken.
type Platform struct {
	// Deployed says that the controller runs in pods.
	Deployed bool
	// HasNodes says that the cluster has nodes, and ReachesNodes that the harness can act on their machines.
	HasNodes, ReachesNodes bool
	// HasPrevious says that the previous version of the controller can be run.
	HasPrevious bool
}

var errNotFlat = errors.New("the step cannot be taken in a single run")

// unknownAction stands in for the action of a step that has none.
var unknownAction = action{
	describe: always("empty step"), check: nothingToCheck, touches: does(Effect{}),
	take: func(context.Context, Runner, Step) error { return errNotFlat },
}

func (s Step) action() *action {
	for i := range actions {
		if actions[i].is(s) {
			return &actions[i]
		}
	}
	return &unknownAction
}

// BareSteps lists the steps that a file may give as one word.
func BareSteps() (names []string) {
	for _, a := range actions {
		if a.bare {
			names = append(names, a.name)
		}
	}
	return names
}

// String returns the step's name or else a short description, which never holds a Secret's value.
func (s Step) String() string {
	if s.Name != "" {
		return s.Name
	}
	return s.action().describe(s)
}

// Effect returns what the step touches.
func (s Step) Effect() Effect { return s.action().touches(s) }

// Take does the step. It does not wait for the controller to become idle.
func (s Step) Take(ctx context.Context, r Runner) error { return s.action().take(ctx, r, s) }

// IsCheck reports whether the step only waits for something to be true.
func (s Step) IsCheck() bool { return s.Effect().Checks }

// Disturbs reports whether the step begins or ends a fault, or acts on the controller.
func (s Step) Disturbs() bool { return s.Effect().Disturbs }

// InstallsCRD reports whether the step applies a CRD.
func (s Step) InstallsCRD() bool { return slices.ContainsFunc(s.Apply, Object.IsCRD) }

// Supports returns an [*Error] for the first of the steps that cannot be taken on the platform.
func (p Platform) Supports(steps []Step) error {
	for _, s := range steps {
		if refuse := s.action().refuse; refuse != nil {
			if err := refuse(s, p); err != nil {
				return &Error{Source: s.Source, Err: err}
			}
		}
		if err := p.Supports(slices.Concat(s.AnyOrder, s.Sequence)); err != nil {
			return err
		}
	}
	return nil
}

func always(text string) func(Step) string { return func(Step) string { return text } }
func does(effect Effect) func(Step) Effect { return func(Step) Effect { return effect } }
func nothingToCheck(*validator, *Step)     {}
