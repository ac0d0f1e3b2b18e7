package judge

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Outage is a time in which a fault kept Pods, or the objects of a stand-in, from working.
type Outage struct {
	// Before is the moment before the first failed, and After the one before the fault ended.
	Before, After Moment
	LastSetback   time.Duration
	// Workloads are those of the Pods, or the objects themselves.
	Workloads []object.Key
}

// neverReady returns a workload of the outage that is still there at its end, and had never been ready or finished by then.
func (t *judged) neverReady(owner *unstructured.Unstructured) (workload object.Key, found bool) {
	i := slices.IndexFunc(t.Outage.Workloads, func(key object.Key) bool {
		hasWorked := func(input trace.Input) bool {
			return input.Object == key && input.Happened() == string(trace.MarkedReady) && input.At < t.Outage.After.At
		}
		obj := t.Outage.After.State.Objects[key]
		return obj != nil && t.SetUp.State.Objects[key] == nil && slices.Contains(object.OwnerUIDs(obj), owner.GetUID()) && !slices.ContainsFunc(t.Inputs, hasWorked)
	})
	return t.Outage.Workloads[max(i, 0)], i >= 0
}

// claimedReady finds an owner that says it is well while a workload of its own has never been. One that says so from the start may mean no more than that it is applied.
func (t *judged) claimedReady() []*Failure {
	if t.Outage == nil {
		return nil
	}
	after := t.Outage.After.State
	for _, key := range after.Keys() {
		owner := after.Objects[key]
		if !t.claimsHealth(owner) {
			continue
		}
		workload, found := t.neverReady(owner)
		if !found {
			continue
		}
		f := &Failure{
			Class: result.Violation, Trigger: t.triggerOf(key), Object: key, Compared: []object.Key{key},
			Effect: fmt.Sprintf("%s reports ready although its %s never was", key.Kind, workload.Kind),
			cause:  cause{names: []string{dishonest}, broad: true},
			Story:  sentences(fmt.Sprintf("%s reports %s while %s has never become ready.", key, progressOf(owner), workload), t.faultStory()),
			Hint:   "Take only a child's success for success. One that has failed, has stopped progressing or takes long is not ready.",
		}
		if before := t.Outage.Before.State.Objects[key]; before == nil || t.Health.isHealthy(before) || t.mayHavePolled(key, workload) {
			f.Hint = "Wait for the child's status before reporting ready."
			f.rule(t.rule(ruleEarlyReady))
		}
		return []*Failure{f}
	}
	return nil
}

const (
	// longestPoll is the longest usual period of a controller that waits for something, and reaction the time that it takes over an event.
	longestPoll = 2 * time.Minute
	reaction    = 200 * time.Millisecond
)

// mayHavePolled reports whether an owner turned ready soon after the outage began, and not in answer to its child. Then it was waiting for something else.
func (t *judged) mayHavePolled(owner, child object.Key) (polled bool) {
	childChanged := -reaction
	for _, e := range t.Events {
		if e.Type != trace.Change || e.At < t.Outage.Before.At || e.At > t.Outage.After.At {
			continue
		}
		tellsProgress := e.Text != "" || slices.ContainsFunc(e.Edits, func(edit object.Edit) bool { return edit.New != "" && state.IsWord(edit.New) })
		if e.Object == child && e.Actor != trace.ByController {
			childChanged = e.At
		} else if e.Object == owner && tellsProgress {
			polled = e.At-childChanged >= reaction && e.At-t.Outage.Before.At < longestPoll
		}
	}
	return polled
}

const dishonest = "dishonest status"

// claimsHealth reports whether an input says that it works, and says so of its current generation.
func (t *judged) claimsHealth(obj *unstructured.Unstructured) bool {
	isBehind := func(fields map[string]any) bool {
		observed := object.Field[int64](fields, "observedGeneration")
		return observed > 0 && observed < obj.GetGeneration()
	}
	key, status := object.KeyOf(obj), object.Field[map[string]any](obj.Object, "status")
	isStaleClaim := func(c map[string]any) bool {
		return isBehind(c) && c["status"] == "True" && object.GoodType.MatchString(object.Field[string](c, "type"))
	}
	isCurrent := !isBehind(status) && !slices.ContainsFunc(object.Items(status, "conditions"), isStaleClaim)
	return t.isInput(key) && !key.IsBuiltIn() && t.Health.isHealthy(obj) && isCurrent && !t.goal.Noise.Ignores(obj, "status")
}

// timeToNotice outlasts the usual periods of polling.
const timeToNotice = 10 * time.Minute

// missedTrouble finds an owner whose status stays as it was while a workload of its own has long had no ready Pod.
func (t *judged) missedTrouble() []*Failure {
	if t.Trouble == nil || t.Trouble.After.At-t.Trouble.Before.At < timeToNotice {
		return nil
	}
	after, workload := t.Trouble.After.State, t.Trouble.Workloads[0]
	for _, key := range after.Keys() {
		owner, child := after.Objects[key], after.Objects[workload]
		if child == nil || !slices.Contains(object.OwnerUIDs(child), owner.GetUID()) || !t.claimsHealth(owner) ||
			progressOf(owner) != progressOf(t.Trouble.Before.State.Objects[key]) {
			continue
		}
		f := &Failure{
			Class: result.Violation, Trigger: t.triggerOf(key), Object: key, Compared: []object.Key{key},
			Effect: fmt.Sprintf("%s stays ready although its %s no longer is", key.Kind, workload.Kind),
			cause:  cause{names: []string{dishonest, "later"}, broad: true},
			Story:  sentences(fmt.Sprintf("%s still reports %s while %s has no ready Pod.", key, progressOf(owner), workload), t.faultStory()),
			Hint:   "Watch the workload, and work out the status from it in every reconcile.",
		}
		f.rule(t.rule(ruleLaterTrouble))
		return []*Failure{f}
	}
	return nil
}

// followsFailedJob covers all that differs once a Job has failed, unless the controller has taken no notice and still waits.
func (c comparison) followsFailedJob(state.Difference) bool {
	return c.Outage != nil && c.once("failed job", func() bool {
		noticed := c.any(func(e trace.Event) bool {
			return e.Type == trace.Change && e.Actor == trace.ByController && e.At >= c.Outage.LastSetback
		})
		return c.hasStep(failsJobs) && (noticed || !c.isWorse())
	})
}

func failsJobs(step scenario.Step) bool {
	return step.PodFault != nil && step.PodFault.Type == scenario.PodJobFails
}
