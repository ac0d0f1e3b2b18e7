// Package judge turns what was observed in a run into a verdict, a class and an explanation. It is pure.
package judge

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Observation is all that one run showed.
type Observation struct {
	// Untapped says that Events has no requests or watch events, because nothing could record them.
	Untapped bool
	Events   []trace.Event
	Secrets  redact.Values
	// Inputs are the changes that the harness made.
	Inputs []Input
	// Lives are the creations and deletions of objects, up to End.
	Lives   []object.Change
	Fired   []string
	Unfired []chaos.Fault

	// End is the moment at which the subject had converged, or had run out of time.
	End Moment
	// Settled is the moment after the restart that followed End, or else the one at which a late subject got there.
	Settled Moment
	// AtStep is the number of the expect step that ended the run, or 0.
	AtStep int
	// Deadline is how long the subject was given.
	Deadline time.Duration
	// Waited says that End was taken only after the whole deadline.
	Waited bool
	// Relapsed says that the expectations came true and did not stay so.
	Relapsed bool
	// Late is the time that the subject took to converge by itself, if that was after the deadline.
	Late time.Duration
	// Watched is how long a subject that never did was watched.
	Watched time.Duration
	// EveryRestart is what a second restart changed again.
	EveryRestart []state.Difference

	Crash  *Crash
	Loop   *Loop
	Breach *expect.Miss

	// Heartbeats are the places that a timer keeps changing.
	Heartbeats []state.Place
	// MovedLate says that the subject changed something of meaning after it had seemed at rest.
	MovedLate bool
	// Lag is the longest silence after which a subject that seemed at rest went on to change something.
	Lag time.Duration
}

// Moment is the cluster at one time, and the expectations that it did not meet.
type Moment struct {
	At     time.Duration
	State  state.State
	Misses []expect.Miss
}

// Input is one object's change by a step, or by the stand-in for workloads.
type Input struct {
	At     time.Duration
	Step   int
	Object object.Key
	Action Action
}

// Action is what happened to an input, as a sentence has it.
type Action string

// The actions.
const (
	Created       Action = "was created"
	Changed       Action = "was changed"
	StatusChanged Action = "had its status changed"
	Deleted       Action = "was deleted"
)

// Crash is a panic, or an exit that no fault accounts for.
type Crash struct {
	Step                 int
	State, Panic, Output string
}

// Loop is an object that the subject keeps writing because it sees its own writes.
type Loop struct {
	Object    object.Key
	Fields    []string
	PerSecond float64
}

// Truth is the best evidence of the state that the steps call for: the one after
// the restart, unless the restart did harm.
func (o *Observation) Truth() state.State {
	if o.restartHarmed() {
		return o.End.State
	}
	return o.Settled.State
}

func (o *Observation) restartHarmed() bool {
	return len(o.Settled.Misses) > len(o.End.Misses) || len(Unready(o.Settled.State)) > len(Unready(o.End.State))
}

// Completed reports whether the run got as far as its last check.
func (o *Observation) Completed() bool { return o.Crash == nil && o.Loop == nil && o.AtStep == 0 }

// Ticking returns the places that this run showed to change by themselves.
func (o *Observation) Ticking() []state.Place {
	places := slices.Clone(o.Heartbeats)
	for _, d := range o.EveryRestart {
		if d.InStatus() {
			places = append(places, d.Place)
		}
	}
	return places
}

// Unready returns the custom resources whose conditions say that they are not working.
func Unready(s state.State) []object.Key {
	return slices.DeleteFunc(s.Keys(), func(key object.Key) bool {
		return key.IsBuiltIn() || !slices.ContainsFunc(object.Conditions(s.Objects[key]), isBadNews)
	})
}

func isBadNews(c object.Condition) bool {
	switch c.Type {
	case "Ready", "Available":
		return c.Status != "True"
	case "Failed", "Error", "Degraded", "Stalled", "Pending":
		return c.Status == "True"
	}
	return false
}

// Goal is what a run's end state is compared with.
type Goal struct {
	// Baseline is a run of other steps that call for the same state, or nil.
	Baseline *Observation
	// Only narrows the comparison to these objects.
	Only  []scenario.Ref
	Noise state.Noise
}

// Differences lists where a state parts from the baseline's.
func (g Goal) Differences(got state.State) []state.Difference {
	if g.Baseline == nil {
		return nil
	}
	return slices.DeleteFunc(g.Noise.Diff(g.Baseline.Truth(), got), func(d state.Difference) bool { return !g.covers(d.Object) })
}

func (g Goal) covers(key object.Key) bool {
	return len(g.Only) == 0 || slices.ContainsFunc(g.Only, func(ref scenario.Ref) bool {
		return ref.MatchesName(key.Group, key.Kind, key.Namespace, key.Name)
	})
}
