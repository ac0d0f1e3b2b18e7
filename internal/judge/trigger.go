package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Trigger is the kind of change or fault, and the kind of object, that a failure follows from.
type Trigger struct {
	// Text says it in a few words, such as "Secret created late".
	Text string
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
	byFault        family = "fault"
	byRestart      family = "restart"
)

// The ranks of triggers. Those of inputs are in the order of inputActions.
const (
	rankStandIn = iota
	rankInput
	rankStart = iota + len(inputActions)
	rankChild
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
)

func (t Trigger) slug() string { return slugOf(strings.Replace(t.Text, whileDown, " while down", 1)) }

// triggerOfInput names a change. One that creates the wrong object itself is not late.
func (t *trial) triggerOfInput(input Input, wrong object.Key) Trigger {
	kind := input.Object.Kind
	trigger := Trigger{family: byInput, kind: kind, guessed: slices.ContainsFunc(t.stepInputs(), func(other Input) bool {
		return other.Object != input.Object
	})}
	earlier := func(match func(Input) bool) bool {
		return slices.ContainsFunc(t.Inputs, func(other Input) bool { return other.At < input.At && match(other) })
	}
	action := map[Action]string{Created: "created", Changed: "changed", StatusChanged: "status changed", Deleted: "deleted"}[input.Action]
	switch {
	case input.Action == MarkedReady:
		return Trigger{Text: kind + " became ready", rank: rankStandIn, family: byInput, kind: kind}
	case input.Action != Created:
	case earlier(func(other Input) bool { return other.Object == input.Object && other.Action == Deleted }):
		action = "created again"
	case input.Object != wrong && earlier(func(other Input) bool { return !other.Object.IsCore("Namespace") }):
		action = "created late"
	}
	trigger.Text, trigger.rank = kind+" "+action, rankInput+slices.Index(inputActions[:], action)
	if !t.isInput(input.Object) && input.Action != StatusChanged && t.wroteTo(input.Object) {
		trigger.Text, trigger.rank, trigger.family = "Its "+kind+" deleted", rankChild, byChildDeleted
		if input.Action == Changed {
			trigger.Text, trigger.family = "Its "+kind+" edited", byChildEdited
		}
	}
	if t.wasDownAt(input.Step) {
		trigger.Text, trigger.rank, trigger.family = trigger.Text+whileDown, rankDown, byFault
	}
	return trigger
}

func (t *trial) wasDownAt(step int) (down bool) {
	for _, earlier := range t.spec.Steps[:min(max(step-1, 0), len(t.spec.Steps))] {
		down = earlier.Stop != nil || down && earlier.Start == nil && earlier.Restart == nil
	}
	return down
}

// firstFault returns the first fault that fired.
func (t *trial) firstFault() (chaos.Fault, bool) {
	for _, step := range t.spec.Steps {
		if step.Fault != nil && !slices.Contains(t.Unfired, *step.Fault) {
			return *step.Fault, true
		}
	}
	return chaos.Fault{}, false
}

func (t *trial) triggerOfFault(fault chaos.Fault) Trigger {
	kind, _, _ := strings.Cut(fault.Match.Kind, ".")
	verb := cmp.Or(fault.Match.Method, fault.Match.Verb)
	if i := slices.IndexFunc(t.Events, func(e trace.Event) bool { return e.Injected }); i >= 0 && fault.Type != chaos.Outage {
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
	switch fault.Type {
	case chaos.Error, chaos.Lookup, chaos.Cut:
		trigger.Text = "Error on " + request
	case chaos.KillBefore, chaos.KillAfter, chaos.LostReply:
		trigger.Text = capitalized(fault.Effect()) + " " + request
	case chaos.Delay:
		trigger.Text = "Delay of " + request
	case chaos.HoldWatch, chaos.StaleView:
		trigger.Text = "Stale watch of " + trigger.kind
	case chaos.Relist:
		trigger.Text = "Missed watch events of " + trigger.kind
	default:
		trigger.Text = capitalized(fault.String())
	}
	return trigger
}

// triggerOfDisturbance names the first step that acts on the controller.
func (t *trial) triggerOfDisturbance() (Trigger, bool) {
	i := slices.IndexFunc(t.spec.Steps, func(step scenario.Step) bool { return Disturbs(step) && step.Fault == nil && step.Heal == nil })
	if i < 0 {
		return Trigger{}, false
	}
	text := onRestart.Text
	switch step := t.spec.Steps[i]; {
	case step.Experiment != nil:
		text = "Chaos Mesh experiment"
	case step.Stop == nil && step.Restart == nil:
		text = capitalized(step.String())
	}
	return Trigger{Text: text, rank: rankDown, family: byFault}, true
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
