package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Trigger is the kind of change or fault, and the kind of object, that a failure follows from.
type Trigger struct {
	// Text says it in a few words, such as "Secret created late".
	Text string
	// edit, if set, says it more exactly, as in "spec.tier changed". It has no part in an ID.
	edit string
	// rank is lower for a trigger that needs less to happen.
	rank int
	// family is the sort of code that the trigger tests.
	family family
	kind   string
	// guessed says that the run has other steps, which may be the true trigger.
	guessed bool
}

type family string

const (
	byInput        family = "input"
	byChildDeleted family = "child deleted"
	byChildEdited  family = "child edited"
	byBlocker      family = "blocker"
	byFault        family = "fault"
	byRestart      family = "restart"
)

// The ranks of triggers. Those of inputs are in the order of inputActions.
const (
	rankStandIn = iota
	rankInput
	rankStart = iota + len(inputActions)
	rankChild
	// rankPodFault is that of a deleted Pod, and the next that of the other faults of Pods.
	rankPodFault
	_
	rankDown
	rankFault
)

// inputActions begin with the change that a controller can least afford to miss.
var inputActions = [...]string{"created", "created late", "status changed", "changed", "created again", "deleted"}

const whileDown = " while the controller is down"

var (
	atStart   = Trigger{Text: "Everything there at the start", rank: rankStart, family: byInput}
	onRestart = Trigger{Text: "Restart", rank: rankDown, family: byRestart}
	onStop    = Trigger{Text: "Stop", rank: rankDown, family: byRestart}
	ownWrites = Trigger{Text: "Its own writes"}
	ownRole   = Trigger{Text: "Its role"}
)

func (t Trigger) slug() string { return slugOf(strings.Replace(t.Text, whileDown, " while down", 1)) }

// triggerOfInput names a change. One that creates the wrong object itself is not late.
func (t *judged) triggerOfInput(input trace.Input, wrong object.Key) Trigger {
	kind := input.Object.Kind
	trigger := Trigger{family: byInput, kind: kind, guessed: slices.ContainsFunc(t.stepInputs(), func(other trace.Input) bool {
		return other.Object != input.Object
	})}
	earlier := func(match func(trace.Input) bool) bool {
		return slices.ContainsFunc(t.Inputs, func(other trace.Input) bool { return other.At < input.At && match(other) })
	}
	action := map[trace.Action]string{trace.Created: "created", trace.Changed: "changed", trace.StatusChanged: "status changed", trace.Deleted: "deleted"}[input.Action]
	switch {
	case input.Action == trace.MarkedReady:
		return Trigger{Text: kind + " " + input.Happened(), rank: rankStandIn, family: byInput, kind: kind}
	case input.Action != trace.Created:
	case earlier(func(other trace.Input) bool { return other.Object == input.Object && other.Action == trace.Deleted }):
		action = "created again"
	case input.Object != wrong && earlier(func(other trace.Input) bool { return !other.Object.IsCore("Namespace") }):
		action = "created late"
	}
	trigger.Text, trigger.rank = kind+" "+action, rankInput+slices.Index(inputActions[:], action)
	if !t.isInput(input.Object) && input.Action != trace.StatusChanged && t.wroteTo(input.Object) {
		trigger.Text, trigger.rank, trigger.family = "Its "+kind+" deleted", rankChild, byChildDeleted
		if input.Action == trace.Changed {
			trigger.Text, trigger.family = "Its "+kind+" edited", byChildEdited
		}
	}
	if input.Action == trace.Deleted && t.wasInTheWay(input.Object) {
		trigger = Trigger{Text: "Another's " + kind + " in the way, and deleted", rank: rankChild, family: byBlocker, kind: kind}
	}
	if t.wasDownAt(input.Step) {
		trigger.Text, trigger.rank, trigger.family = trigger.Text+whileDown, rankDown, byFault
	} else if trigger.family == byInput {
		trigger.edit = input.SoleEdit
	}
	return trigger
}

// firstFault returns the first fault that fired on the version under test.
func (t *judged) firstFault() (chaos.Fault, bool) {
	for _, step := range t.spec.Steps[t.spec.UpgradeStep():] {
		if step.Fault != nil && !slices.Contains(t.Unfired, *step.Fault) {
			return *step.Fault, true
		}
	}
	return chaos.Fault{}, false
}

func (t *judged) triggerOfFault(fault chaos.Fault) Trigger {
	kind, _, _ := strings.Cut(fault.Match.Kind, ".")
	verb := cmp.Or(fault.Match.Method, fault.Match.Verb)
	if i := slices.IndexFunc(t.Events, func(e trace.Event) bool { return e.Injected }); i >= 0 && (fault.Type.OnRequest() || fault.Type.Definition().OnWatches) {
		kind, verb = cmp.Or(kind, t.Events[i].Object.Kind), cmp.Or(verb, t.Events[i].Verb)
	}
	trigger := Trigger{rank: rankFault, family: byFault, kind: cmp.Or(fault.Match.External, kind, "any kind")}
	if fault.Match.Subresource != "" && fault.Match.Subresource != "none" {
		trigger.kind += "/" + fault.Match.Subresource
	}
	request := cmp.Or(verb, "request") + " of " + trigger.kind
	if fault.Match.External != "" {
		request = cmp.Or(verb, "request") + " to " + trigger.kind
	}
	trigger.Text = fault.Type.Definition().Trigger(fault, request, trigger.kind)
	return trigger
}

func (t *judged) wasDownAt(step int) bool {
	return scenario.StateAfter(t.spec.Steps[:min(max(step-1, 0), len(t.spec.Steps))]) == scenario.Stopped
}

// triggerOfDisturbance names the first step that acts on the controller.
func (t *judged) triggerOfDisturbance() (Trigger, bool) {
	for _, step := range t.spec.Steps {
		if text := step.Effect().Trigger; text != "" {
			return Trigger{Text: text, rank: rankDown, family: byFault}, true
		}
	}
	return Trigger{}, false
}
