package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

const notFixed = "A restart does not fix it."

// wedged tells of a controller that does not reach the right state at all.
func (t *judged) wedged(verdict string) func([]gap) *Failure {
	return func(gaps []gap) *Failure {
		first := gaps[0]
		f := &Failure{Class: result.Wedged, Trigger: atStart}
		if !t.wasWrongAtStart(first) {
			f.Trigger = t.triggerOf(first.Object)
		}
		f.cause, f.Hint = t.causeOf(f.Trigger, gaps), t.hintForWedged(f.Trigger, first)
		var where, refusal, baseline, restart string
		if f.afterRestart = t.restartMovedOn(first); f.afterRestart {
			restart = "That is after a restart had moved a stuck object on, which may be the cause."
		}
		if first.name == ruleOpenlyRefused {
			refusal = fmt.Sprintf("The controller says %q.", t.withBaseline(t.Settled.State).refusal())
		}
		if t.Passage != nil {
			where = t.timeStory(t.End.At)
		} else if t.AtStep > 0 {
			where = fmt.Sprintf("That stops the run at step %d.", t.AtStep)
		}
		if slices.ContainsFunc(gaps, func(g gap) bool { return g.compared }) {
			baseline = t.describeBaseline()
		}
		f.Story = sentences(symptoms(gaps), where, t.editStory(), refusal, t.faultStory(), t.keepsFailing(), t.notWithin(), verdict, restart, baseline, t.clockSkew(), t.nameWriter(gaps))
		if t.FixedByRestartOf != "" {
			f.Class, f.Hint = result.LostTrigger, "It is "+t.FixedByRestartOf+" that has to be woken, by a watch or a requeue."
		}
		return f
	}
}

// restartMovedOn reports whether the diagnosing restart has changed the progress of a stalled object, or has made any object well.
func (t *judged) restartMovedOn(wrong gap) bool {
	before, after := t.End.State, t.Settled.State
	return wrong.stall != "" && progressOf(before.Objects[wrong.Object]) != progressOf(after.Objects[wrong.Object]) ||
		slices.ContainsFunc(before.Keys(), func(key object.Key) bool {
			was, now := before.Objects[key], after.Objects[key]
			return now != nil && progressOf(was) != progressOf(now) && !t.Health.isUnhealthy(now) && t.Health.isStall(was, now)
		})
}

func (t *judged) brokenByRestart(gaps []gap) []*Failure {
	if findings, _ := partition(gaps, gap.fails); len(findings) > 0 {
		gaps = findings
	}
	return apart(gaps, asOne, func(gaps []gap) *Failure {
		return &Failure{
			Class: result.Wedged, Trigger: onRestart, cause: t.causeOf(onRestart, gaps),
			Story: sentences(symptoms(gaps), t.keepsFailing(), t.timeStory(t.End.At), "It was right until the controller was restarted."), Hint: hintForMemory,
		}
	})
}

func (t *judged) rewritten(gaps []gap) *Failure {
	first := gaps[0]
	effect, what := "gets a new "+first.Field, fmt.Sprintf("rewrites %s of %s", first.Field, first.Object)
	if first.Field == state.UID || first.Field == "" {
		effect, what = "is created anew", fmt.Sprintf("creates %s anew", first.Object)
	}
	class, consequence := result.Violation, ""
	if slices.ContainsFunc(gaps, gap.disruptsPods) {
		class, consequence = result.Disruption, " That restarts the user's Pods."
	}
	return &Failure{
		Class: class, Trigger: onRestart, Effect: first.Object.Kind + " " + effect,
		cause: cause{names: []string{"rewrite"}},
		Story: fmt.Sprintf("Each restart of the controller %s, although no input changed.%s", what, consequence),
		Hint:  "Read back what an earlier process wrote, in place of generating it again.",
	}
}

const hintForBlocker = "While an object that it does not own has the name, keep retrying: Owns does not report that one's deletion."

const hintForMemory = "Derive the whole state from what is in the cluster on every reconcile: none may live only in memory."

// hintForWedged goes by the evidence, and is empty where there is none.
func (t *judged) hintForWedged(trigger Trigger, first gap) string {
	refused, readOnce := t.newRefusals(), t.describedAsReadOnce()
	switch {
	case len(refused) > 0 && refused[0].isDenial():
		return fmt.Sprintf("Give the controller's role permission to %s %s.", refused[0].Verb, refused[0].Object.Kind)
	case trigger == onUpgrade:
		return hintForUpgrade
	case len(refused) > 0:
		return "Begin with the request that is refused: the controller does not get past it."
	case trigger.family == byTime && first.stall != "":
		return hintForTimer + " If the object is meant to expire, name its condition under final in reconverge.yaml."
	case trigger.family == byTime:
		return hintForTimer
	case trigger.family == byFault && trigger.means == viaFailedRequest && (t.Passage != nil || t.spec.Steps[len(t.spec.Steps)-1].Fault != nil):
		return hintForFailedTimer
	case trigger.family == byFault && t.hasStep(losesReply):
		return "A write that ends in an error may have been applied. Look before making it again, or before taking its result for another's."
	case t.Outage != nil && t.hasStep(failsJobs):
		return "Look at a Job's condition Failed too, and then report that or make another."
	case first.Field == state.Terminating:
		return "Let clean-up succeed when what it needs, or what it removes, is already gone."
	case trigger.means == viaPod:
		return "Work out on every reconcile, from the Pods as they are, what each needs. Any may be replaced at any time, by one with the same name."
	case trigger.family == byBlocker:
		return hintForBlocker
	case trigger.means == viaOtherTool:
		return "An object that is being deleted may stay for a while. Wait for it to go, and then carry on."
	case trigger.means == viaLateGarbage:
		return "Tell an owner's children from those of an earlier object of its name by the UID, and adopt them or wait for them to go."
	case trigger.rank == rankDown:
		return hintForMemory
	case trigger.means == viaKill:
		return "A process can end between any two writes. Let the next reconcile see from the cluster what is still to do."
	case trigger.family == byChildEdited && t.goal.SecondEdit != nil && first.name != ruleEditKept:
		return "Count replicas among the fields that call for an update. The controller does put them back once the image is edited too."
	case trigger.family == byChildDeleted:
		return "Check on every reconcile that the objects exist, and not only the first time."
	case trigger.family == byInput && readOnce != "":
		return "The description of " + readOnce + " suggests that it is read only once. If so, have the server refuse a change, " +
			"with the rule self == oldSelf, or say no to it in a condition; or accept this finding."
	case trigger.family == byInput && first.rank == rankExtra:
		return "Delete what the inputs no longer call for. An owner reference does that only within the owner's namespace."
	case trigger.family == byInput && first.stall != "" && first.compared:
		return "Let every reconcile decide afresh. If this state is final by design, name its condition under final in reconverge.yaml."
	case trigger.family == byInput && first.rank == rankField && first.compared && !t.isInput(first.Object):
		return "Bring objects that exist up to date on every reconcile, and do not only create them."
	}
	return ""
}

// editStory names the fields that the steps changed.
func (t *judged) editStory() string {
	const maxFields = 5
	var stories []string
	for _, input := range t.stepInputs() {
		var fields []string
		for _, edit := range input.Edits[:min(len(input.Edits), maxFields)] {
			fields = append(fields, edit.Field)
		}
		if len(fields) > 0 {
			stories = append(stories, fmt.Sprintf("%s (%s).", input, strings.Join(fields, ", ")))
		}
	}
	return sentences(stories[max(0, len(stories)-2):]...)
}

func (t *judged) describeBaseline() string {
	switch {
	case t.Upgrade != nil:
		return "A fresh install of the new version ends in another state."
	case t.isDisturbed():
		return "The same steps with no fault or restart end in another state."
	case t.baselineTookTheSameSteps():
		return "The same objects in another order end in another state."
	}
	return "The baseline, which gets the same final inputs by other steps, ends in another state."
}

// clockSkew warns of what virtual time cannot show truly: the server stamps objects with the real time.
func (t *judged) clockSkew() string {
	createdLate := func(input trace.Input) bool { return input.Action == trace.Created && input.At > time.Minute }
	if t.Watched < time.Hour || t.Virtual || !slices.ContainsFunc(t.Inputs, createdLate) {
		return ""
	}
	return "Mind that an object created after a wait has a creationTimestamp in the controller's past: if the controller reckons with that, this may be no bug."
}

// describedAsReadOnce returns an edited field whose description says that a change of it is not acted on, or "".
func (t *judged) describedAsReadOnce() string {
	for _, input := range t.specEdits() {
		for _, crd := range t.spec.CRDs {
			for _, edit := range input.Edits {
				if obj := t.End.State.Objects[input.Object]; obj != nil && object.IsReadOnce(object.SchemaOf(crd.Unstructured, obj), edit.Field) {
					return edit.Field
				}
			}
		}
	}
	return ""
}
