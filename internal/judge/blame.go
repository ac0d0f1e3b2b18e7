package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// blame is the change that woke nothing.
type blame struct {
	cause       []string
	story, hint string
}

func (i Input) String() string {
	if i.Step == 0 {
		return fmt.Sprintf("%s %s before the subject started", i.Object, i.Action)
	}
	return fmt.Sprintf("%s %s at step %d", i.Object, i.Action, i.Step)
}

func (t trial) blame(gaps []gap) blame {
	culprit, found := t.culprit(gaps)
	b := blame{cause: []string{gaps[0].object.Kind, "unfinished"}, hint: "Requeue, or return an error, whenever a pass leaves work undone."}
	fault, struck := t.firstFault()
	if found {
		b = t.blameInput(culprit)
		b.story = sentences(t.whatFollowed(culprit), b.story, t.exactStory(culprit))
	}
	// Where the kind is not watched, the change would have been lost without the fault too.
	if struck && (!found || t.watches(culprit.Object.GroupKind())) {
		b.cause, b.hint = causeOfFault(fault)
		if found {
			b.story = sentences(t.whatFollowed(culprit), t.exactStory(culprit))
		}
	}
	b.story = sentences(b.story, t.faultStory())
	return b
}

func (t trial) whatFollowed(culprit Input) string {
	switch wrote := t.wrote(func(e trace.Event) bool { return e.At >= culprit.At }); {
	case t.Untapped && wrote:
		return culprit.String() + ", and the changes that followed did not put this right."
	case t.Untapped:
		return culprit.String() + " and nothing else changed after it."
	case wrote:
		return culprit.String() + ", and the writes that followed did not put this right."
	}
	return culprit.String() + " and no write followed."
}

func (t trial) blameInput(culprit Input) blame {
	kind := culprit.Object.Kind
	b := blame{cause: []string{kind}}
	switch {
	case culprit.Object.IsCRD():
		b.hint = "Watch CustomResourceDefinitions, or retry with a short, capped delay while a kind is missing."
	case t.Untapped:
		b.story = fmt.Sprintf("With no tap it cannot be seen whether the subject watches the kind %s; run it as a process to find out.", kind)
		b.hint = fmt.Sprintf("Watch %s with a handler that queues the objects that depend on it, or requeue while waiting for it.", kind)
	case !t.watches(culprit.Object.GroupKind()):
		b.story = fmt.Sprintf("The subject does not watch the kind %s.", kind)
		b.hint = fmt.Sprintf("Watch %s and map its events to the objects that depend on it, or requeue while waiting for it.", kind)
	default:
		b.story = fmt.Sprintf("The kind %s is watched, but perhaps only to fill the cache that the subject reads from; if not, a selector, a predicate or a handler let the change go.", kind)
		b.hint = fmt.Sprintf("Watch %s with a handler that queues the dependent objects (Owns or Watches), and with no predicate that drops this change.", kind)
	}
	return b
}

// culprit picks, among the inputs that changed since the wrong object was last written, the likeliest to matter.
func (t trial) culprit(gaps []gap) (best Input, found bool) {
	since := t.lastWriteTo(gaps[0])
	bestScore := 0
	for _, input := range t.Inputs {
		if input.Step == 0 || input.At < since {
			continue
		}
		if score := t.suspicion(input, gaps[0]); score >= bestScore {
			best, bestScore, found = input, score, true
		}
	}
	return best, found
}

func (t trial) suspicion(input Input, wrong gap) int {
	kind := input.Object.GroupKind()
	reads := slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Type == trace.Request && e.Object.GroupKind() == kind })
	if !reads && !t.Untapped && !input.Object.IsCRD() {
		return 0
	}
	score := 1
	if !t.Untapped && !t.watches(kind) {
		score += 4
	}
	if input.Object == wrong.object || state.Mentions(t.End.State.Objects[wrong.object], input.Object.Name) {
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

func (t trial) lastWriteTo(wrong gap) (at time.Duration) {
	for _, e := range t.Writes() {
		if e.At <= t.End.At && (e.Succeeded() || e.Revision != 0) && e.Object == wrong.object {
			at = e.At
		}
	}
	return at
}

func (t trial) watches(kind schema.GroupKind) bool {
	return t.any(func(e trace.Event) bool { return e.Verb == "watch" && e.Object.GroupKind() == kind })
}

// any reports whether an event before the diagnosing restart matches.
func (t trial) any(match func(trace.Event) bool) bool {
	return slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.At <= t.End.At && match(e) })
}

func (t trial) firstFault() (chaos.Fault, bool) {
	for _, step := range t.spec.Steps {
		if step.Fault != nil && !slices.Contains(t.Unfired, *step.Fault) {
			return *step.Fault, true
		}
	}
	return chaos.Fault{}, false
}

func causeOfFault(fault chaos.Fault) (cause []string, hint string) {
	kind, _, _ := strings.Cut(fault.Match.Kind+fault.Match.External, ".")
	switch fault.Type {
	case chaos.Lookup:
		return []string{"failed lookup", kind},
			"An event handler cannot return an error. Queue the key of the changed object, and look up its dependents in a reconcile, which is retried."
	case chaos.Error, chaos.Cut, chaos.LostReply:
		return []string{"failed request", kind}, "Return the error from the pass, so that the work is tried again."
	case chaos.HoldWatch, chaos.Relist, chaos.StaleView, chaos.CloseWatch:
		return []string{"stale cache", kind}, "Act on the state that an event leaves, not on the event: a watch may deliver it late, or only its outcome."
	}
	return []string{string(fault.Type), kind}, "Do not let one call or event be the only thing that starts the work."
}

const maxFaultsTold = 3

func (t trial) faultStory() string {
	if len(t.Fired) == 0 {
		return ""
	}
	told := slices.Compact(slices.Clone(t.Fired))
	return "The fault: " + strings.Join(told[:min(len(told), maxFaultsTold)], "; ") + "."
}

// keepsFailing names a request that the subject still repeats in vain after the restart.
func (t trial) keepsFailing() string {
	const repeats = 3
	failed := map[string]int{}
	for _, e := range t.Events {
		if e.At > t.End.At && e.IsWrite() && e.Code >= 400 {
			target := e.Object.String()
			if e.External != "" {
				target = e.Text + " of " + e.External
			}
			what := fmt.Sprintf("The subject keeps getting %d on %s %s.", e.Code, e.Verb, target)
			if failed[what]++; failed[what] == repeats {
				return t.short(what)
			}
		}
	}
	return ""
}

func (t trial) hasStep(match func(scenario.Step) bool) bool { return t.lastStep(match) > 0 }

// lastStep returns the number of the last matching step, or 0.
func (t trial) lastStep(match func(scenario.Step) bool) (number int) {
	for i, step := range t.spec.Steps {
		if match(step) {
			number = i + 1
		}
	}
	return number
}
