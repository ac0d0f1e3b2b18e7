package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// earliestResync is controller-runtime's period of 10 hours, less its jitter of a tenth and a margin for the run's own steps.
const earliestResync = 8*time.Hour + 30*time.Minute

// stuck is the failure of a controller that can reach the right state, and did not in time.
func (t *judged) stuck(gaps []gap) *Failure {
	f := &Failure{Class: result.LostTrigger}
	blame := t.blameLoss(f, gaps)
	outcome := sentences(t.notWithin(), "A restart fixes that.")
	switch {
	case t.Late >= earliestResync:
		outcome = fmt.Sprintf("Only the resync fixes it, after 9 hours or more (here %s; its first tick may be skipped).", t.Late.Round(time.Minute))
	case t.Late > 0:
		f.Class, f.follows = result.Slow, nil
		outcome = fmt.Sprintf("It recovers by itself after %s, but the deadline is %s.", spelling.Span(t.Late), spelling.Span(t.Deadline))
		f.Hint = "Watch what the controller waits for, or cap its back-off. If this pace is intended, raise --within."
	case gaps[0].stall != "" && t.Health.isUnhealthy(t.Settled.State.Objects[gaps[0].Object]):
		outcome = sentences(t.notWithin(), fmt.Sprintf("A restart moves it on to %s.", progressOf(t.Settled.State.Objects[gaps[0].Object])))
	}
	f.Story = sentences(symptoms(gaps), blame, t.faultStory(), outcome, t.nameWriter(gaps))
	return f
}

// blameLoss gives a failure its trigger, cause and hint, and returns the story of the change that was lost.
func (t *judged) blameLoss(f *Failure, gaps []gap) (story string) {
	wrong := gaps[0]
	input, found := t.lostInput(wrong)
	fault, struck := t.firstFault()
	struck = struck && !t.wasWrongAtStart(wrong)
	unwatched := found && !t.Untapped && !t.watches(input.Object.GroupKind())
	podFault, podStruck := t.triggerOfPodFault()
	inTime, timePassed := t.endedInTime()
	switch {
	case timePassed && !t.wasWrongAtStart(wrong):
		if f.Trigger, f.Hint = inTime, hintForTimer; struck {
			f.Trigger, f.Hint = t.triggerOfFault(fault), hintForFailedTimer
		}
		f.cause, story = t.causeOf(f.Trigger, gaps), t.timeStory(t.End.At)
		if f.Trigger.means == viaKill {
			// A kill is a restart too, and loses whatever timer that does.
			f.follows = []Trigger{timePassesAfterRestart}
		}
	case struck && t.struckTimer(fault):
		f.Trigger, f.Hint = t.triggerOfFault(fault), hintForFailedTimer
		f.cause, f.follows = t.causeOf(f.Trigger, gaps), f.Trigger.impliedBy()
	case podStruck && !struck && !t.wasWrongAtStart(wrong):
		f.Trigger, f.cause = podFault, t.causeOf(podFault, gaps)
		story, f.Hint = t.blamePodFault()
	// Where the kind is not watched, a step's change would have been lost without the fault too.
	// Not so what the cluster did by itself, which the baseline got past.
	case struck && (!unwatched || input.Action == trace.MarkedReady):
		f.Trigger, f.Hint = t.triggerOfFault(fault), t.hintForFault(fault)
		f.cause = t.causeOf(f.Trigger, gaps)
		f.follows = f.Trigger.impliedBy()
		if found && input.Action != trace.MarkedReady {
			story = sentences(t.whatFollowed(input), t.exactStory(input))
		}
	case found:
		f.Trigger = t.triggerOfInput(input, wrong.Object)
		f.cause, f.follows = t.causeOf(f.Trigger, gaps), f.Trigger.impliedBy()
		if !f.broad {
			f.names[0] += " " + f.Trigger.kind
		} else if unwatched && f.Trigger.family == byInput {
			f.onKind = f.Trigger.kind
		}
		story, f.Hint = t.explainLoss(input)
		if f.Trigger.family == byBlocker {
			story, f.Hint = "", hintForBlocker
		}
		story = sentences(t.whatFollowed(input), story, t.exactStory(input))
	default:
		if f.Trigger = atStart; !t.wasWrongAtStart(wrong) {
			f.Trigger = t.triggerOf(wrong.Object)
		}
		f.cause = t.causeOf(f.Trigger, gaps)
		f.Hint = "Requeue, or return an error, whenever a reconcile leaves work undone."
	}
	return story
}

func (t *judged) explainLoss(input trace.Input) (story, hint string) {
	switch kind := input.Object.Kind; {
	case input.Object.IsCRD():
		return "", "Watch CustomResourceDefinitions, or retry with a short, capped delay while a kind is missing."
	case t.Untapped:
		return fmt.Sprintf("With no tap it cannot be seen whether the controller watches the kind %s; run it as a process to find out.", kind),
			fmt.Sprintf("Watch %s with a handler that queues the objects that depend on it, or requeue while waiting for it.", kind)
	case t.Late > 0 && t.watches(input.Object.GroupKind()):
		return fmt.Sprintf("The kind %s is watched, so either the change queued no reconcile, or that one waited or slept.", kind), ""
	case !t.watches(input.Object.GroupKind()):
		return fmt.Sprintf("The controller does not watch the kind %s.", kind),
			fmt.Sprintf("Watch %s and map its events to the objects that depend on it, or requeue while waiting for it.", kind)
	default:
		return fmt.Sprintf("The kind %s is watched, but perhaps only to fill the cache that the controller reads from; if not, a selector, a predicate or a handler let the change go.", kind),
			fmt.Sprintf("Watch %s with a handler that queues the dependent objects (Owns or Watches), and with no predicate that drops this change.", kind)
	}
}

// hintForFault goes by how the controller met the fault, and is empty where that tells nothing.
func (t *judged) hintForFault(fault chaos.Fault) string {
	// An update calls a handler's lookup twice, so only more tries than that are retries.
	const handlerCalls = 2
	failures := slices.DeleteFunc(slices.Clone(t.Events), func(e trace.Event) bool { return !e.Injected || e.At > t.End.At })
	inHandler := fault.Match.From == chaos.FromHandler || fault.Match.From == "" && fault.Type == chaos.Lookup && fault.Match.Verb != "get"
	switch {
	case fault.Type == chaos.Conflict:
		return "Return a conflict, or requeue. The other writer's event may be filtered out."
	case fault.Type.FailsRequest():
		switch {
		case len(failures) > handlerCalls && fault.Match.From != chaos.FromHandler:
			return fmt.Sprintf("The controller gave up after %d tries. Keep retrying, with a capped back-off.", len(failures))
		case inHandler:
			return "If an event handler makes this lookup, it cannot return the error. Queue the key of the changed object, and look up its dependents in a reconcile, which is retried."
		}
		return "Return the error from the reconcile, so that the work is tried again."
	case meansOf(fault) == viaEndedWatch && !t.watchesAgain(fault):
		return "The watch was not opened again. Use an informer, or list and watch anew whenever a watch ends."
	case fault.Type.Definition().OnWatches:
		return "Act on the state that an event leaves, not on the event: a watch may deliver it late, or only its outcome."
	}
	return ""
}

// notWithin says how long the controller was watched.
func (t *judged) notWithin() string {
	switch watched := max(t.Watched, t.End.At-t.ActedAt); {
	case t.Watched >= time.Hour:
		return fmt.Sprintf("It does not recover within %.0f hours.", t.Watched.Hours())
	case !t.Waited || t.Passage != nil || t.Relapsed || t.Deadline == 0:
		return ""
	case watched >= time.Minute:
		return fmt.Sprintf("It does not recover within %s.", spelling.Span(watched.Truncate(time.Minute)))
	default:
		return fmt.Sprintf("It does not recover within %s.", spelling.Span(max(watched.Truncate(time.Second), t.Deadline)))
	}
}

// Recovery says what a run that was watched for a day has shown of a stuck controller, or nothing.
func Recovery(seen *Observation) string {
	switch {
	case seen.Late >= earliestResync:
		return fmt.Sprintf("Left alone, it recovers only after about %s, as with a resync.", spelling.Span(seen.Late.Round(time.Hour)))
	case seen.Late > 0:
		return fmt.Sprintf("Left alone, it recovers after about %s.", spelling.Span(seen.Late))
	case seen.Watched > 0:
		return "Left alone, it does not recover in a day."
	}
	return ""
}

// watchesAgain reports whether the controller has opened a watch of a fault's kind since the fault.
func (t *judged) watchesAgain(fault chaos.Fault) bool {
	step := t.lastStep(func(step scenario.Step) bool { return step.Fault != nil && *step.Fault == fault })
	return t.any(func(e trace.Event) bool {
		return e.Step >= step && e.Verb == "watch" && (fault.Match.Kind == "" || e.Object.IsKind(fault.Match.Kind))
	})
}
