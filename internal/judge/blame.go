package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// culprit picks, among the inputs that changed from a time on, the likeliest to matter to the wrong object.
// The stand-in's writes rank last, and are suspects only for a kind that the controller reads. What was there at the start is none.
func (t *judged) culprit(wrong object.Key, since time.Duration) (best trace.Input, found bool) {
	bestScore := 0
	for _, input := range t.Inputs {
		if input.At < since || input.At > t.End.At || input.Step == 0 && input.Action != trace.MarkedReady {
			continue
		}
		score := t.suspicion(input, wrong)
		if score >= bestScore && (score > 0 || input.Action != trace.MarkedReady) {
			best, bestScore, found = input, score, true
		}
	}
	return best, found
}

func (t *judged) suspicion(input trace.Input, wrong object.Key) int {
	kind := input.Object.GroupKind()
	reads := slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Type == trace.Request && e.Object.GroupKind() == kind })
	unwatched := !t.Untapped && !t.watches(kind)
	switch {
	case !reads && !t.Untapped && !input.Object.IsCRD():
		return 0
	case input.Action == trace.MarkedReady && unwatched:
		return 2
	case input.Action == trace.MarkedReady:
		return 1
	}
	score := 3
	if unwatched {
		score += 4
	}
	if input.Object == wrong || state.Mentions(t.End.State.Objects[wrong], input.Object.Name) {
		score += 3
	}
	if !t.wrote(func(e trace.Event) bool { return e.At >= input.At && e.Step == input.Step }) {
		score += 2
	}
	if t.any(func(e trace.Event) bool { return e.Type == trace.Fault && e.Step == input.Step }) {
		score += 3
	}
	return score
}

// lostInput returns the change that woke nothing, from among those since the wrong object last changed.
func (t *judged) lostInput(wrong gap) (trace.Input, bool) {
	if t.wasWrongAtStart(wrong) {
		i := slices.IndexFunc(t.Inputs, func(input trace.Input) bool {
			return input.Step == 0 && input.Action == trace.MarkedReady && t.suspicion(input, wrong.Object) > 0
		})
		return t.Inputs[max(i, 0)], i >= 0
	}
	return t.culprit(wrong.Object, t.lastReconciled(wrong))
}

// lastReconciled is when the wrong object was last written. Where a timer writes it too, only new conditions show a reconcile.
func (t *judged) lastReconciled(wrong gap) (at time.Duration) {
	events, hasHeartbeat := t.writes(), t.goal.Noise.TicksIn(wrong.Alias)
	if hasHeartbeat {
		events = slices.DeleteFunc(slices.Clone(t.Events), func(e trace.Event) bool { return e.Type != trace.Change || e.Text == "" })
	}
	for _, e := range events {
		if e.At <= t.End.At && (e.Succeeded() || e.Revision != 0) && e.Object == wrong.Object {
			at = e.At
		}
	}
	return at
}

// triggerOf names what brought a run to a state, where no one change is known to have been lost.
func (t *judged) triggerOf(wrong object.Key) Trigger {
	if t.Upgrade != nil {
		return onUpgrade
	}
	if fault, struck := t.firstFault(); struck {
		return t.triggerOfFault(fault)
	}
	if trigger, passed := t.endedInTime(); passed {
		return trigger
	}
	if trigger, struck := t.triggerOfPodFault(); struck {
		return trigger
	}
	inputs := t.stepInputs()
	if i := slices.IndexFunc(inputs, func(input trace.Input) bool { return t.wasDownAt(input.Step) }); i >= 0 {
		return t.triggerOfInput(inputs[i], wrong)
	}
	if trigger, disturbed := t.triggerOfDisturbance(); disturbed {
		return trigger
	}
	if len(inputs) == 0 {
		return atStart
	}
	// What was changed or deleted tells more than what was only created.
	since := inputs[0].At
	if i := slices.IndexFunc(inputs, func(input trace.Input) bool { return input.Action != trace.Created }); i >= 0 {
		since = inputs[i].At
	}
	input, _ := t.culprit(wrong, since)
	if input.Action == trace.MarkedReady || input.Action == trace.Deleted && t.End.State.Objects[input.Object] != nil && t.isInput(input.Object) {
		input = inputs[len(inputs)-1]
	}
	return t.triggerOfInput(input, wrong)
}

func (t *judged) watches(kind schema.GroupKind) bool {
	return t.any(func(e trace.Event) bool { return e.Verb == "watch" && e.Object.GroupKind() == kind })
}

func (t *judged) whatFollowed(culprit trace.Input) string {
	switch wrote := t.wroteSince(culprit.At); {
	case t.Untapped && wrote:
		return culprit.String() + ", and the changes that followed did not put this right."
	case t.Untapped:
		return culprit.String() + " and nothing else changed after it."
	case wrote:
		return culprit.String() + ", and the writes that followed did not put this right."
	}
	return culprit.String() + " and no write followed."
}

const maxFaultsTold = 3

func (t *judged) faultStory() string {
	if len(t.Fired) == 0 {
		return ""
	}
	told := slices.Compact(slices.Clone(t.Fired))
	return fmt.Sprintf("The fault: %s.", strings.Join(told[:min(len(told), maxFaultsTold)], "; "))
}
