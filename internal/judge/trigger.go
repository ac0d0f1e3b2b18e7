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
	// Text says it in a few words, such as "Secret created late". IDs are made of it, and nothing else reads it.
	Text string
	// exactly, if set, says more, as in "spec.tier changed". It has no part in an ID.
	exactly string
	// rank is lower for a trigger that needs less to happen.
	rank int
	// family is the sort of code that the trigger tests.
	family family
	kind   string
	// means is the sort of fault, and verb that of the request which it hit, if any.
	means means
	verb  string
	// change is what became of an input.
	change change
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
	byTime         family = "time"
)

// means is how a fault acts.
type means int

const (
	viaKill means = iota + 1
	viaFailedRequest
	viaEndedWatch
	viaLateWatch
	viaPod
	viaOtherTool
	viaLateGarbage
)

func meansOf(fault chaos.Fault) means {
	switch fault.Type {
	case chaos.KillBefore, chaos.KillAfter:
		return viaKill
	case chaos.Error, chaos.Cut, chaos.Lookup:
		return viaFailedRequest
	case chaos.Relist, chaos.CloseWatch:
		return viaEndedWatch
	case chaos.HoldWatch:
		return viaLateWatch
	}
	return 0
}

// change is what becomes of an input. The first is the one that a controller can least afford to miss.
type change int

const (
	created change = iota
	createdLate
	statusChanged
	changed
	createdAgain
	deleted
	sortsOfChange
)

func (c change) of(kind string) Trigger {
	words := [sortsOfChange]string{"created", "created late", "status changed", "changed", "created again", "deleted"}
	return Trigger{Text: kind + " " + words[c], rank: rankInput + int(c), family: byInput, kind: kind, change: c}
}

// The ranks of triggers. Those of inputs are in the order of their changes.
const (
	rankStandIn = iota
	rankInput
	rankStart = iota + int(sortsOfChange)
	rankChild
	// rankPodFault is that of a deleted Pod, and the next that of the other faults of Pods.
	rankPodFault
	_
	rankDown
	rankFault
)

const whileDown = " while the controller is down"

var (
	atStart   = Trigger{Text: "Everything there at the start", rank: rankStart, family: byInput}
	onRestart = Trigger{Text: "Restart", rank: rankDown, family: byRestart}
	onStop    = Trigger{Text: "Stop", rank: rankDown, family: byRestart}
	ownWrites = Trigger{Text: "Its own writes"}
	ownRole   = Trigger{Text: "Its role"}
)

func (t Trigger) slug() string { return slugOf(strings.Replace(t.Text, whileDown, " while down", 1)) }

// impliedBy lists the triggers of which the loss has the same reason as the loss of this one.
func (t Trigger) impliedBy() (others []Trigger) {
	switch verbs := []string{"create", "get", "list", "patch", "update"}; {
	case t.family == byInput && t.rank >= rankInput:
		// A controller that misses a graver change misses this one too. The reverse may be by design.
		for graver := range t.change {
			others = append(others, graver.of(t.kind))
		}
	case t.means == viaLateWatch:
		// The events did arrive in the end, so it is they that wake nothing.
		for each := range sortsOfChange {
			others = append(others, each.of(t.kind))
		}
	case t.means == viaFailedRequest && slices.Contains(verbs, t.verb):
		// These are likely to be dropped in the same lines of code.
		for _, verb := range verbs {
			others = append(others, Trigger{Text: chaos.Error.Definition().Trigger(chaos.Fault{}, verb+" of "+t.kind, t.kind)})
		}
	}
	return others
}

// triggerOfInput names a change. One that creates the wrong object itself is not late.
func (t *judged) triggerOfInput(input trace.Input, wrong object.Key) Trigger {
	kind := input.Object.Kind
	earlier := func(match func(trace.Input) bool) bool {
		return slices.ContainsFunc(t.Inputs, func(other trace.Input) bool { return other.At < input.At && match(other) })
	}
	what := map[trace.Action]change{trace.Changed: changed, trace.StatusChanged: statusChanged, trace.Deleted: deleted}[input.Action]
	switch {
	case input.Action == trace.MarkedReady:
		return Trigger{Text: kind + " " + input.Happened(), rank: rankStandIn, family: byInput, kind: kind}
	case input.Action != trace.Created:
	case earlier(func(other trace.Input) bool { return other.Object == input.Object && other.Action == trace.Deleted }):
		what = createdAgain
	case input.Object != wrong && earlier(func(other trace.Input) bool { return !other.Object.IsCore("Namespace") }):
		what = createdLate
	}
	trigger := what.of(kind)
	trigger.guessed = slices.ContainsFunc(t.stepInputs(), func(other trace.Input) bool { return other.Object != input.Object })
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
		trigger.exactly = input.SoleEdit
		if i := slices.IndexFunc(t.Inputs, func(given trace.Input) bool { return given.Step == 0 && t.wasInTheWay(given.Object) }); i >= 0 {
			trigger.exactly = trigger.Text + " with another's " + t.Inputs[i].Object.Kind + " in the way"
		}
	}
	if step := input.Step - 1; step >= 0 && step < len(t.spec.Steps) && t.spec.Steps[step].Delete != nil && t.spec.Steps[step].Delete.Propagation == "Foreground" {
		trigger.exactly = strings.Replace(trigger.Text, " deleted", " deleted in the foreground", 1)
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
	trigger.means, trigger.verb, trigger.guessed = meansOf(fault), verb, t.hasSeveralFaults()
	if fault.Match.Subresource != "" && fault.Match.Subresource != "none" {
		trigger.kind += "/" + fault.Match.Subresource
	}
	request := cmp.Or(verb, "request") + " of " + trigger.kind
	if fault.Match.External != "" {
		request = cmp.Or(verb, "request") + " to " + trigger.kind
	}
	trigger.Text = fault.Type.Definition().Trigger(fault, request, trigger.kind)
	if trigger.means == viaKill && t.spec.Subject.Replicas > 1 {
		trigger.exactly = trigger.Text + ", with a standby to take over"
	}
	return trigger
}

func (t *judged) hasSeveralFaults() bool {
	return len(slices.DeleteFunc(slices.Clone(t.spec.Steps), func(step scenario.Step) bool { return step.Fault == nil && step.Stop == nil })) > 1
}

func (t *judged) wasDownAt(step int) bool {
	return scenario.StateAfter(t.spec.Steps[:min(max(step-1, 0), len(t.spec.Steps))]) == scenario.Stopped
}

// triggerOfDisturbance names the first step that acts on the controller.
func (t *judged) triggerOfDisturbance() (Trigger, bool) {
	for _, step := range t.spec.Steps {
		if text := step.Effect().Trigger; text != "" {
			trigger := Trigger{Text: text, rank: rankDown, family: byFault}
			if step.OtherTool != nil {
				trigger.means = viaOtherTool
			} else if step.HoldGarbage != nil {
				trigger.means = viaLateGarbage
			}
			return trigger, true
		}
	}
	return Trigger{}, false
}
