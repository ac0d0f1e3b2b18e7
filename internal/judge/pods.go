package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// PodLife is what became of one Pod in a run with real workloads.
type PodLife struct {
	// Last is its last version.
	Last      *unstructured.Unstructured
	CreatedAt time.Duration
	// Struck says that a step's fault has hit it.
	WasReady, Gone, Struck bool
	// Obstacle is what keeps it from starting, if anything does.
	Obstacle string
}

// turnover is what became of the Pods of one workload from the first fault on.
type turnover struct {
	// before counts those that were there by then, and kept those of them that still are.
	before, kept int
	// replaced counts all that were ready and are gone, but for those that a fault has hit.
	replaced int
	last     *unstructured.Unstructured
}

// turnovers takes the fault to come after the given number of the steps' changes, since the baseline has no fault to go by.
func (t *judged) turnovers(seen *Observation, changesBefore int) map[object.Key]turnover {
	from := seen.End.At
	if inputs := seen.stepInputs(); changesBefore < len(inputs) {
		from = inputs[changesBefore].At
	}
	all := map[object.Key]turnover{}
	for _, pod := range seen.Pods {
		if state.IsByproduct(pod.Last) || !pod.WasReady {
			continue
		}
		alias := t.goal.Noise.Alias(pod.Last)
		count := all[alias]
		if count.last = pod.Last; pod.CreatedAt < from {
			count.before++
		}
		switch {
		case pod.Gone && !pod.Struck:
			count.replaced++
		case !pod.Gone && pod.CreatedAt < from:
			count.kept++
		}
		all[alias] = count
	}
	return all
}

// restartedOtherwise finds the Pods that a fault has made restart more often, or less often, than the same steps do without it.
func (t *judged) restartedOtherwise() (failures []*Failure) {
	if t.goal.Baseline == nil || !t.isDisturbed() || t.Upgrade != nil || t.Outage != nil || !t.baselineTookTheSameSteps() || t.tamperedWithWorkload() {
		return nil
	}
	first := slices.IndexFunc(t.spec.Steps, scenario.Step.Disturbs) + 1
	before := len(slices.DeleteFunc(t.stepInputs(), func(input trace.Input) bool { return input.Step > first }))
	faulted, unfaulted := t.turnovers(t.Observation, before), t.turnovers(t.goal.Baseline, before)
	for _, alias := range slices.SortedFunc(maps.Keys(faulted), object.Key.Compare) {
		got, want := faulted[alias], unfaulted[alias]
		if want.before == 0 || !t.goal.covers(alias) || t.goal.Noise.Ignores(got.last, "") {
			continue
		}
		// A fault that spans two changes may rightly hide the first, and one that removes a Pod has restarted that itself.
		spared := got.kept > want.kept && got.replaced < want.replaced && t.withBaseline(t.End.State).sharesHistory()
		if got.replaced > want.replaced || spared {
			failures = append(failures, t.tellRestarts(alias, got, want))
		}
	}
	return failures[:min(1, len(failures))]
}

// tamperedWithWorkload reports whether a step has changed a workload of the controller's. Then timing decides what Kubernetes makes of that.
func (t *judged) tamperedWithWorkload() bool {
	scales := func(step scenario.Step) bool {
		return step.OtherTool != nil && step.OtherTool.Action == scenario.Autoscale
	}
	return t.hasStep(scales) || slices.ContainsFunc(t.stepInputs(), func(input trace.Input) bool { return input.Object.IsWorkload() && !t.isInput(input.Object) })
}

func (t *judged) tellRestarts(alias object.Key, got, want turnover) *Failure {
	how, hint := "more", "Restart Pods only for a change that they have yet to get, and read from the cluster which that is."
	if got.replaced < want.replaced {
		how, hint = "less", "Keep what the Pods were started with on the Pods, as a hash in the pod template, so that any reconcile can see that a restart is due."
	}
	f := &Failure{
		Class: result.Violation, Trigger: t.triggerOf(alias), Effect: "Pods restart " + how + " often", Object: alias, Compared: []object.Key{alias},
		cause: cause{names: []string{"restarts " + how}, broad: true}, Hint: hint,
		Story: sentences(
			fmt.Sprintf("Of %s, %d were replaced, apart from any that a fault hit. The same steps with no fault replace %d, and the end state does not show that.",
				alias, got.replaced, want.replaced),
			t.faultStory()),
	}
	if t.failedUnlikelyLookup() {
		f.rule(t.rule(ruleCachedLookup))
	}
	return f
}

// triggerOfPodFault names the fault that a step has put on a Pod, if any.
func (t *judged) triggerOfPodFault() (Trigger, bool) {
	var fault *scenario.Step
	for _, step := range t.spec.Steps {
		// A Pod is deleted so that the next one can be kept Pending.
		if step.PodFault != nil && fault == nil {
			fault = &step
		}
	}
	if fault == nil {
		return Trigger{}, false
	}
	trigger := Trigger{Text: fault.Effect().Trigger, rank: rankPodFault, family: byFault, kind: "Pod", means: viaPod}
	switch stops := t.hasStep(func(step scenario.Step) bool { return step.Stop != nil || step.Restart != nil }); {
	case stops && fault.PodFault.Type == scenario.PodPending:
		trigger.Text, trigger.rank = "Restart during a rollout", rankFault
	case stops:
		trigger.Text, trigger.rank = trigger.Text+whileDown, rankFault
	case fault.PodFault.Type != scenario.PodDeleted:
		trigger.rank++
	}
	return trigger, true
}

// blamePodFault tells what may have kept a fault of a Pod from waking the controller.
func (t *judged) blamePodFault() (story, hint string) {
	if !t.Untapped && !t.watches(object.Key{Kind: "Pod"}.GroupKind()) {
		return "The controller does not watch the kind Pod.", "Watch the Pods by their labels, since Owns does not reach through a workload; or wake on each change of the workload's status."
	}
	return "", "Wake on every change of a Pod that matters: its deletion, its readiness and its IP."
}

// stuckPods tells of the Pods that have not started, one for each obstacle, and of those that the server refuses.
func (o *Observation) stuckPods() (sentences []string) {
	told := map[string]bool{"": true}
	for _, pod := range o.Pods {
		if !pod.Gone && !told[pod.Obstacle] {
			told[pod.Obstacle] = true
			sentences = append(sentences, fmt.Sprintf("%s never starts in the reference run: %s. %s", object.KeyOf(pod.Last), strings.TrimSuffix(pod.Obstacle, "."), behindIt))
		}
	}
	for _, w := range o.Warnings {
		hasPod := func(pod PodLife) bool {
			owner := metav1.GetControllerOf(pod.Last)
			return owner != nil && owner.Name == w.Object.Name
		}
		if w.Reason == "FailedCreate" && w.Object.IsWorkload() && !slices.ContainsFunc(o.Pods, hasPod) && !told[w.Object.Name] {
			told[w.Object.Name] = true
			sentences = append(sentences, fmt.Sprintf("%s gets no Pod in the reference run: %s. %s", w.Object, w.Message, behindIt))
		}
	}
	return sentences[:min(len(sentences), maxFaultsTold)]
}

const behindIt = "What lies behind it was not explored; add what it needs to the manifests."

// podTargets returns one running Pod for each role that those of a workload have, such as leader and follower.
func (o *Observation) podTargets(noise state.Noise) (targets []trace.Pod) {
	running := slices.DeleteFunc(slices.Clone(o.Pods), func(pod PodLife) bool { return pod.Gone || !object.IsReadyPod(pod.Last) })
	slices.SortFunc(running, func(a, b PodLife) int { return object.KeyOf(a.Last).Compare(object.KeyOf(b.Last)) })
	taken := map[string]bool{}
	for _, pod := range running {
		key, alias := object.KeyOf(pod.Last), noise.Alias(pod.Last)
		workload, kept := object.WorkloadOf(pod.Last)
		target := trace.Pod{Key: alias, Alias: alias, Labels: map[string]string{}}
		target.IsRemade = kept || !o.isInput(key) && object.Field[string](pod.Last.Object, "spec", "restartPolicy") == "Always"
		for name, value := range pod.Last.GetLabels() {
			tellsApart := func(other PodLife) bool {
				return object.Glob(alias.Name, other.Last.GetName()) && other.Last.GetLabels()[name] != value
			}
			if state.IsWord(value) && name != object.TemplateHashLabel && name != object.RevisionHashLabel && slices.ContainsFunc(running, tellsApart) {
				target.Labels[name] = value
			}
		}
		if role := fmt.Sprint(alias, target.Labels); !taken[role] {
			if taken[role] = true; len(target.Labels) == 0 && workload.Kind == "StatefulSet" {
				target.Key = key
			}
			targets = append(targets, target)
		}
	}
	slices.SortStableFunc(targets, func(a, b trace.Pod) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return targets
}

// startsPods reports whether the steps have brought Pods into being, and whether a Job's are among them.
func (o *Observation) startsPods() (pods, ofJobs bool) {
	inputs := o.stepInputs()
	for _, pod := range o.Pods {
		if workload, _ := object.WorkloadOf(pod.Last); len(inputs) > 0 && pod.CreatedAt >= inputs[0].At {
			pods, ofJobs = true, ofJobs || workload.Kind == "Job"
		}
	}
	return pods, ofJobs
}
