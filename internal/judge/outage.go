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

// Outage is a time in which a fault made new Pods fail.
type Outage struct {
	// Before is the moment before the first failed, and After the one before the fault ended.
	Before, After Moment
	LastSetback   time.Duration
	// Workloads are those of the Pods, or the Pods themselves.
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
		if !t.isInput(key) || key.IsBuiltIn() || !t.Health.isHealthy(owner) || isBehind(owner) || t.goal.Noise.Ignores(owner, "status") {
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
			Hint:   "Take only a workload's success for success. One that has failed, or has stopped progressing, has ended too.",
		}
		if before := t.Outage.Before.State.Objects[key]; before == nil || t.Health.isHealthy(before) {
			f.Hint = "Wait for the workload's status before reporting ready."
			f.rule(t.rule(ruleEarlyReady))
		}
		return []*Failure{f}
	}
	return nil
}

const dishonest = "dishonest status"

// isBehind reports whether a status is that of an earlier generation.
func isBehind(obj *unstructured.Unstructured) bool {
	observed := object.Field[int64](obj.Object, "status", "observedGeneration")
	return observed > 0 && observed < obj.GetGeneration()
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
