package scenario

import (
	"cmp"
	"strings"
)

// states is the set of states that the subject may be in, over all orders.
type states uint8

const (
	running states = 1 << iota
	stopped
	paused
)

func (s states) String() string {
	var names []string
	for i, name := range []string{"running", "stopped", "paused"} {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// transition returns the states in which a step makes sense and the one that it
// leaves. Both are empty for a step that does not act on the subject.
func transition(s Step) (from, to states) {
	switch {
	case s.Stop != nil:
		return running | paused, stopped
	case s.Start != nil:
		return stopped, running
	case s.Restart != nil, s.RestartNode != nil:
		return running | paused, running
	case s.Pause != nil:
		return running, paused
	case s.Resume != nil:
		return paused, running
	case s.Failover != nil, s.Rollout != nil, s.Experiment != nil && s.Experiment.Type != "":
		return running, running
	}
	return 0, 0
}

// outcome returns the states that a step may leave, or none if it keeps the state.
func outcome(s Step) states {
	_, to := transition(s)
	for _, item := range s.AnyOrder {
		to |= outcome(item)
	}
	for _, item := range s.Sequence {
		to = cmp.Or(outcome(item), to)
	}
	return to
}

// lifecycle checks that in every order each step finds the subject in a state that it can act on.
func (v *validator) lifecycle(steps []Step) {
	whole := Step{Sequence: steps}
	v.walk(whole, running)
	if end := outcome(whole) &^ running; end != 0 {
		defer v.enter(steps[len(steps)-1].Source)()
		v.require(false, nil, "the steps end with the subject %s, so it cannot converge; add start after stop, and resume after pause", end)
	}
}

func (v *validator) walk(s Step, now states) {
	defer v.enter(s.Source)()
	if from, _ := transition(s); from != 0 && now&^from != 0 {
		hint := ""
		if now&from != 0 {
			hint = " in some orders; keep the steps that belong together in a sequence"
		}
		v.require(false, nil, "%s needs a %s subject, but here it is %s%s", s.actions()[0], from, now&^from, hint)
	}
	for _, item := range s.Sequence {
		v.walk(item, now)
		now = cmp.Or(outcome(item), now)
	}
	outcomes := make([]states, len(s.AnyOrder))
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
