package scenario

import (
	"cmp"
	"strings"
)

// State is a set of states that the controller may be in.
type State uint8

// The states.
const (
	Running State = 1 << iota
	Stopped
	Paused
)

func (s State) String() string {
	var names []string
	for i, name := range []string{"running", "stopped", "paused"} {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// StateAfter returns the state in which flat steps leave the controller.
func StateAfter(steps []Step) State { return cmp.Or(outcome(Step{Sequence: steps}), Running) }

// outcome returns the states that a step may leave, or none if it keeps the state.
func outcome(s Step) State {
	to := s.Effect().To
	for _, item := range s.AnyOrder {
		to |= outcome(item)
	}
	for _, item := range s.Sequence {
		to = cmp.Or(outcome(item), to)
	}
	return to
}

// lifecycle checks that in every order each step finds the controller in a state that it can act on.
func (v *validator) lifecycle(steps []Step) {
	whole := Step{Sequence: steps}
	v.walk(whole, Running)
	if end := outcome(whole) &^ Running; end != 0 {
		defer v.enter(steps[len(steps)-1].Source)()
		v.require(false, nil, "the steps end with the controller %s, so it cannot converge; add start after stop, and resume after pause", end)
	}
}

func (v *validator) walk(s Step, now State) {
	defer v.enter(s.Source)()
	if from := s.Effect().From; from != 0 && now&^from != 0 {
		hint := ""
		if now&from != 0 {
			hint = " in some orders; keep the steps that belong together in a sequence"
		}
		v.require(false, nil, "%s needs a %s controller, but here it is %s%s", s.action().name, from, now&^from, hint)
	}
	for _, item := range s.Sequence {
		v.walk(item, now)
		now = cmp.Or(outcome(item), now)
	}
	outcomes := make([]State, len(s.AnyOrder))
	for i, item := range s.AnyOrder {
		outcomes[i] = outcome(item)
	}
	for i, item := range s.AnyOrder {
		// An item may come first, or right after any other.
		before := now
		for j, other := range outcomes {
			if j != i {
				before |= other
			}
		}
		v.walk(item, before)
	}
}
