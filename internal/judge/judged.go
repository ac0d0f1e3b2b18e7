package judge

import (
	"maps"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// judged is one run before the judge.
type judged struct {
	*Observation
	spec scenario.Spec
	goal Goal
	// wrongAtStart lists what was wrong before the first step.
	wrongAtStart func() []state.Difference
	writes       func() []trace.Event
	// verdict gathers what the comparisons set aside.
	verdict Verdict
}

func newJudged(spec scenario.Spec, seen *Observation, goal Goal) *judged {
	goal.Noise = seen.Teach(goal.Noise)
	t := &judged{Observation: seen, spec: spec, goal: goal, writes: sync.OnceValue(seen.Writes)}
	t.verdict = Verdict{SetAside: map[string]int{}, Uncompared: map[state.Place]string{}}
	t.wrongAtStart = sync.OnceValue(func() []state.Difference { return t.goal.wrongAtSetUpOf(spec, seen) })
	return t
}

func (g Goal) wrongAtSetUpOf(spec scenario.Spec, seen *Observation) []state.Difference {
	if seen.SetUp.State.Objects == nil {
		return nil
	}
	return g.WrongAtStart(spec, seen, seen.SetUp.State)
}

func (t *judged) rule(name string) ruling { return RuleNamed(name).under(t.spec.Compare) }

func (t *judged) isDisturbed() bool { return t.hasStep(scenario.Step.Disturbs) }

func (t *judged) hasStep(match func(scenario.Step) bool) bool { return t.lastStep(match) > 0 }

// lastStep returns the number of the last matching step, or 0.
func (t *judged) lastStep(match func(scenario.Step) bool) (number int) {
	for i, step := range t.spec.Steps {
		if match(step) {
			number = i + 1
		}
	}
	return number
}

// any reports whether an event before the diagnosing restart matches.
func (t *judged) any(match func(trace.Event) bool) bool {
	return slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.At <= t.End.At && match(e) })
}

// baselineTookTheSameSteps reports whether the baseline is only another order of this run.
func (t *judged) baselineTookTheSameSteps() bool {
	type change struct {
		object object.Key
		action trace.Action
	}
	count := func(seen *Observation) map[change]int {
		counts := map[change]int{}
		for _, input := range seen.Inputs {
			if key := input.Object; input.Action != trace.MarkedReady {
				if !seen.isInput(key) {
					// The controller may have chosen the name at random.
					key.Name = ""
				}
				counts[change{key, input.Action}]++
			}
		}
		return counts
	}
	return maps.Equal(count(t.Observation), count(t.goal.Baseline))
}
