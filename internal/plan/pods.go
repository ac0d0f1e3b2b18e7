package plan

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FamilyPods is that of the runs in which something happens to a Pod.
const FamilyPods = "pods"

// maxPodTargets is how many Pods of different workloads or roles are struck.
const maxPodTargets = 6

// PodFaults returns the runs in which a fault strikes one Pod of a settled cluster.
func (e *Exploration) PodFaults(reference *trace.Recording) (runs []Run) {
	settled := e.run("everything before the start", e.all())
	for _, target := range reference.Pods[:min(len(reference.Pods), maxPodTargets)] {
		pod := scenario.Ref{Namespace: target.Key.Namespace, Name: target.Key.Name, Labels: target.Labels}
		strike := func(t scenario.PodFaultType) scenario.Step {
			return scenario.Step{PodFault: &scenario.PodFault{Type: t, Pod: pod}}
		}
		add := func(t scenario.PodFaultType, suffix string, steps ...scenario.Step) {
			run := Derive(settled, FamilyPods, strike(t).PodFault.String()+suffix, steps)
			run.target = "Pod " + string(t) + suffix
			runs = append(runs, run)
		}
		if target.IsRemade {
			deletion, crashLoop := strike(scenario.PodDeleted), strike(scenario.PodCrashLoop)
			hold := scenario.Step{PodFault: &scenario.PodFault{Type: scenario.PodPending, Pod: scenario.Ref{Namespace: pod.Namespace, Name: target.Alias.Name}}}
			add(scenario.PodDeleted, "", deletion)
			add(scenario.PodEvicted, "", strike(scenario.PodEvicted))
			add(scenario.PodRestarted, "", strike(scenario.PodRestarted))
			runs = append(runs, throughBadSpell(settled, FamilyPods, crashLoop.PodFault.String(), crashLoop))
			add(scenario.PodPending, "", hold, deletion)
			add(scenario.PodDeleted, " while down", WhileDown([]scenario.Step{deletion}, 0, 1)...)
		}
		add(scenario.PodUnready, "", strike(scenario.PodUnready))
	}
	return runs
}

// DuringRollout returns the runs in which the controller is killed while the first of a base's new Pods is Pending.
// It comes back either before that Pod starts, or once Kubernetes has gone on without it.
func DuringRollout(base Base) []Run {
	if !base.Seen.StartsPods {
		return nil
	}
	held := insert(base.Spec.Steps, 0, scenario.Step{PodFault: &scenario.PodFault{Type: scenario.PodPending, Optional: true}})
	kill := &scenario.Stop{Kill: true}
	runs := []Run{
		Derive(base.Run, FamilyPods, "restart during the rollout", slices.Concat(held, []scenario.Step{{Restart: kill}})),
		Derive(base.Run, FamilyPods, "down for the rest of the rollout", slices.Concat(held, []scenario.Step{{Stop: kill}, {Heal: &scenario.Heal{}}, {Start: &scenario.Empty{}}})),
	}
	for i := range runs {
		runs[i].target = runs[i].Fault
	}
	return runs
}

// badSpell outlasts the default progress deadline of a Deployment, and the default retries of a Job.
const badSpell = 15 * time.Minute

var waitOutBadSpell = scenario.Step{Wait: &metav1.Duration{Duration: badSpell}}

// throughBadSpell returns a base under a fault that lasts for that long after its steps.
func throughBadSpell(base Run, family, fault string, arm scenario.Step) Run {
	steps := slices.Concat([]scenario.Step{arm}, base.Spec.Steps, []scenario.Step{waitOutBadSpell})
	run := Derive(base, family, fault, steps)
	if run.target = fault; run.Spec.Baseline != nil {
		run.Spec.Baseline.Steps = steps[1:]
	}
	return run
}

// WaitsLong reports whether a run lets more time pass than a real clock can afford.
func (r Run) WaitsLong() bool {
	return slices.ContainsFunc(r.Spec.Steps, func(step scenario.Step) bool { return step.Wait != nil && step.Wait.Duration >= badSpell })
}

// FailingPods returns the runs in which the Jobs of a creation or an update fail, and in which the Pods of a creation cannot pull their images for a while.
func FailingPods(base Base) (runs []Run) {
	add := func(t scenario.PodFaultType) {
		fault := scenario.PodFault{Type: t, Optional: true}
		runs = append(runs, throughBadSpell(base.Run, FamilyPods, fault.String(), scenario.Step{PodFault: &fault}))
	}
	if base.Seen.StartsPods && base.change == 0 {
		add(scenario.PodPullFails)
	}
	if base.Seen.StartsJobs && (base.change == 0 || base.change == updated) {
		add(scenario.PodJobFails)
	}
	return runs
}

// UsesWorkloads reports whether the controller has asked for workloads, or for what only they bring. It is no use of
// Pods to look for them where there are none, and nothing that would make any.
func UsesWorkloads(events []trace.Event, objects []object.Key) bool {
	hasAny := slices.ContainsFunc(objects, func(key object.Key) bool { return key.IsWorkload() || isForPods(key) })
	return slices.ContainsFunc(events, func(e trace.Event) bool {
		return e.Type == trace.Request && (e.Object.IsWorkload() || isForPods(e.Object) && (hasAny || e.IsWrite()))
	})
}

// isForPods leaves out volumes and Endpoints, which a controller may as well keep by hand.
func isForPods(key object.Key) bool {
	return key.NeedsNode() && key.Kind != "PersistentVolume" && !strings.HasPrefix(key.Kind, "Endpoint")
}

// With returns the exploration with other workloads.
func (e *Exploration) With(workloads scenario.Workloads) *Exploration {
	other := *e
	other.spec.Workloads = workloads
	return &other
}
