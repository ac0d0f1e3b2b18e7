// Package judge turns what was observed in a run into failures, each with its class, trigger and ID. It is pure.
package judge

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/rights"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Observation is all that one run showed, as plain data.
type Observation struct {
	// Health is what the user has named as healthy.
	Health Health
	// Untapped says that Events has no requests or watch events, because nothing could record them.
	Untapped bool
	Events   []trace.Event
	// Inputs are the changes that the harness made.
	Inputs []trace.Input
	// Lives are the creations and deletions of objects, up to End.
	Lives []object.Change
	// CreatedCRDs are those that neither the set-up nor a step has applied. No state has CRDs.
	CreatedCRDs []*unstructured.Unstructured
	Fired       []string
	Unfired     []chaos.Fault
	// Pods are those of a run with real workloads, up to End, and StruckPods those that a fault has hit.
	Pods       []PodLife
	StruckPods []types.UID
	// Outage is nil unless a fault has made new Pods or a stand-in fail, and Trouble unless one has left a running workload with no ready Pod.
	Outage, Trouble *Outage
	// StoodIn are the kinds that got their status from a stand-in.
	StoodIn []string
	// Elected says that the controller has won a leader election.
	Elected bool
	// DefaultCommands are those that the controller ran in Pods, and that nothing answered.
	DefaultCommands []string

	// SetUp is the moment before the first step.
	SetUp Moment
	// Earlier are the states that the last few of the steps' changes found.
	Earlier []state.State
	// Upgrade is the moment at which the new version took over, if it did.
	Upgrade *Moment
	// End is the moment at which the controller had converged, or had run out of time.
	End Moment
	// Settled is the moment after the restart that followed End, or else the one at which a late controller got there.
	Settled Moment
	// AtSetUp says that no step was taken, because the set-up went wrong.
	AtSetUp bool
	// AtStep is the number of the step that ended the run, or 0.
	AtStep int
	// Missing is the object that this step was to change, if it ended the run by not being there.
	Missing *scenario.Ref
	// Deadline is how long the controller was given.
	Deadline time.Duration
	// Waited says that End was taken only after the whole deadline.
	Waited bool
	// Symptom is the first thing that was wrong with the end state after a moment, if the run was asked for it.
	Symptom string
	// Relapsed says that the expectations came true and did not stay so.
	Relapsed bool
	// Late is the time that the controller took to converge by itself, if that was after the deadline.
	Late time.Duration
	// Watched is how long a controller that never did was watched.
	Watched time.Duration
	// NotRestarted says that the restart was left to other runs with the same end state.
	NotRestarted bool
	// EveryRestart is what a second restart changed again.
	EveryRestart []state.Difference

	// FixedByRestartOf names the further controller whose restart put right what the controller's own did not.
	FixedByRestartOf string
	// Writers has who last wrote each field, where there are further controllers.
	Writers []Writer

	// Users are whom the controllers with a role act as. Waiver is nil unless the roles were waived.
	Users  []string
	Waiver *Waiver
	// GrantedRights are those of the controller's role. MissingForOwners are those that only stricter clusters would miss.
	GrantedRights, UsedRights, MissingForOwners []rights.Right
	// AbsentGroups are the custom API groups in which the role may create, and that the cluster lacks.
	AbsentGroups []string

	// Warnings are those about the inputs.
	Warnings []Warning
	Undone   []Undone

	Crashes []Crash
	Loop    *Loop
	Breach  *expect.Miss

	// Heartbeats are the places that a timer keeps changing.
	Heartbeats []state.Place
	// ActedAt is when the harness last changed an input, ended a fault or let time pass.
	ActedAt time.Duration
	// MovedAt is when the controller last changed something of meaning after it had seemed idle, or 0.
	MovedAt time.Duration
	// Delay is nil unless it got there only after the deadline, and was given the time.
	Delay *Delay
	// Virtual says that its processes were on a virtual clock, and Live that its controller had been through other runs.
	Virtual, Live bool
	// Took is the real time that it took.
	Took time.Duration
	// Passage is nil unless a step has let days pass. Renewals are those of that time.
	Passage  *Passage
	Renewals []Renewal
}

// Delay is a wait for a controller's own timer.
type Delay struct {
	// Stuck is the moment at the deadline.
	Stuck Moment
	Took  time.Duration
}

// Moment is the cluster at one time, and the expectations that it did not meet.
type Moment struct {
	At     time.Duration
	State  state.State
	Misses []expect.Miss
	Lapses []Lapse
	// Snapshot is the objects as the server has them, for a person to read.
	Snapshot []*unstructured.Unstructured `json:"-"`
}

// Writer is who last wrote a field, of an object with its real key.
type Writer struct {
	Place state.Place
	Actor trace.Actor
}

// Crash is a panic, or an exit that no fault accounts for.
type Crash struct {
	// By names the further controller that it happened to, if any.
	By                         string
	Step                       int
	At                         time.Duration
	State, Panic, Site, Output string
	// Recovered says that the process caught its panic and went on.
	Recovered bool
	// Stopping says that it had been asked to stop.
	Stopping bool
	// StartingUp says that it was starting while a fault failed its requests.
	StartingUp bool
	// AtLastRestart says that all steps were over, and the harness had restarted it.
	AtLastRestart bool
	// StaysDown says that its pods never came back, for the reason in Output.
	StaysDown bool
	// Lasting says that the run did not get past it, so that its end state tells nothing more.
	Lasting bool
}

// Loop is the objects that the controller keeps writing because it sees its own writes, the busiest first.
type Loop struct {
	Objects   []object.Key
	Fields    []string
	PerSecond float64
	// Unpaced says that it goes on while a virtual clock stands still.
	Unpaced bool
	// By is who writes most of it.
	By trace.Actor
	// Fight is nil if the controller is alone in it.
	Fight *Fight
}

// Fight is a field that the controller and another actor keep writing in turn. With no field, it is the object's existence.
type Fight struct {
	Object object.Key
	Field  string
	With   trace.Actor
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
	if before, after := len(o.End.Misses), len(o.Settled.Misses); before != after {
		return after > before
	}
	return o.Health.IsWorse(o.Settled.State, o.End.State)
}

// PrecedesUpgrade reports whether an event is of the time of the previous version, which is not under test.
func (o *Observation) PrecedesUpgrade(e trace.Event) bool {
	return o.Upgrade != nil && e.At < o.Upgrade.At
}

// Completed reports whether the run got as far as its last check.
func (o *Observation) Completed() bool { return !o.brokeDown() && o.AtStep == 0 }

func (o *Observation) brokeDown() bool {
	return o.Loop != nil || o.isForbidden() || slices.ContainsFunc(o.Crashes, func(c Crash) bool { return c.Lasting })
}

// WatchesInputs reports whether the controller has watched the kind of any object that the run created.
func (o *Observation) WatchesInputs() bool {
	return slices.ContainsFunc(o.Events, func(e trace.Event) bool {
		return e.Verb == "watch" && slices.ContainsFunc(o.Inputs, func(input trace.Input) bool {
			return input.Action == trace.Created && input.Object.GroupKind() == e.Object.GroupKind()
		})
	})
}

// Teach adds to noise the places that this run showed to change by themselves.
func (o *Observation) Teach(noise state.Noise) state.Noise {
	var renewed []state.Place
	for _, d := range o.EveryRestart {
		if d.IsRecord() && !IsProgress(d) {
			renewed = append(renewed, d.Place)
		}
	}
	if len(renewed)+len(o.Heartbeats) == 0 {
		return noise
	}
	return noise.Ticking(o.Heartbeats...).Renewing(renewed...)
}

func (o *Observation) isInput(key object.Key) bool {
	return slices.ContainsFunc(o.Inputs, func(input trace.Input) bool { return input.Object == key && input.Action == trace.Created })
}

// stepInputs returns the changes that the steps made.
func (o *Observation) stepInputs() []trace.Input {
	return slices.DeleteFunc(slices.Clone(o.Inputs), func(input trace.Input) bool { return input.Step == 0 || input.Action == trace.MarkedReady })
}
