package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Goal is what a run is compared with.
type Goal struct {
	// Baseline is a run of other steps that call for the same state, or nil.
	Baseline *Observation
	// BaselineFailed says that there should be one, and that it reached no state to compare with.
	BaselineFailed bool
	// Detour is a run that makes the same last change from other old values, or nil. A verdict says when it is needed.
	Detour *Observation
	// SecondEdit is a run in which the same patch of a workload is followed by one of its image, or nil. A verdict says when it is needed.
	SecondEdit *Observation
	// Start is a run that ends with the inputs that this one is given, or nil.
	Start *Observation
	// Only narrows the comparison with the baseline to these objects.
	Only  []scenario.Ref
	Noise state.Noise
	// UnlikelyLookups says that the harness, and not the user, thought of failing a cached lookup.
	UnlikelyLookups bool
}

func (g Goal) covers(key object.Key) bool {
	return len(g.Only) == 0 || slices.ContainsFunc(g.Only, func(ref scenario.Ref) bool {
		return ref.MatchesName(key.Group, key.Kind, key.Namespace, key.Name)
	})
}

// Awaited lists where a state parts from the baseline's in a way that is worth waiting for, in a run that is under way.
func (g Goal) Awaited(spec scenario.Spec, seen *Observation, got state.State) []state.Difference {
	return awaited(newJudged(spec, seen, g).withBaseline(got))
}

// Changes lists what a restart changed that is worth waiting to see undone.
func (g Goal) Changes(spec scenario.Spec, seen *Observation, before, after state.State) []state.Difference {
	return awaited(newJudged(spec, seen, g).overRestart(before, after))
}

// WrongAtStart lists where the state after a set-up parts from that of the Start run, notes aside.
func (g Goal) WrongAtStart(spec scenario.Spec, seen *Observation, got state.State) (wrong []state.Difference) {
	if g.Start == nil {
		return nil
	}
	spec.Steps = nil
	given := slices.DeleteFunc(slices.Clone(seen.Inputs), func(input trace.Input) bool { return input.Step > 0 })
	setUp := &Observation{Health: seen.Health, Inputs: given}
	c := newJudged(spec, setUp, Goal{Baseline: g.Start, Noise: g.Noise}).withBaseline(got)
	for _, d := range c.differences {
		if c.ruleFor(d).fails() {
			wrong = append(wrong, d)
		}
	}
	return wrong
}

func awaited(c comparison) []state.Difference {
	return slices.DeleteFunc(slices.Clone(c.differences), func(d state.Difference) bool {
		ruling := c.ruleFor(d)
		return ruling.effect == ignored || ruling.name == ruleRace && ruling.effect == noted
	})
}

// HasRestartedOn reports whether the baseline has come to the state that a run ends in, and has kept it over a restart.
func (g Goal) HasRestartedOn(spec scenario.Spec, seen *Observation) bool {
	b := g.Baseline
	return b != nil && len(g.Only) == 0 && b.Settled.At > b.End.At && len(b.Crashes) == 0 &&
		len(g.Changes(spec, b, b.End.State, b.Settled.State)) == 0 && len(g.Awaited(spec, seen, seen.End.State)) == 0
}
