package plan

import (
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FamilyNeighbours is that of the runs in which a usual neighbour changes the controller's workloads.
const FamilyNeighbours = "neighbours"

// Neighbours returns the runs with an autoscaler at work, a restart by kubectl, and a webhook that injects a sidecar.
// None has a baseline, since a neighbour's work may stay or be undone once.
func (e *Exploration) Neighbours(reference *trace.Recording) (runs []Run) {
	add := func(order string, given scenario.Objects, steps ...scenario.Step) {
		run := e.run(order, given, steps...)
		run.group, run.Spec.Baseline = FamilyNeighbours, nil
		runs = append(runs, run)
	}
	var injections []scenario.Step
	for _, child := range firstOfEachKind(reference) {
		alias := reference.Alias(object.KeyOf(child))
		if alias.IsKind("HorizontalPodAutoscaler.autoscaling") {
			// The restart brings a reconcile, even to a controller that does not watch the workload.
			scaling := &scenario.OtherTool{Action: scenario.Autoscale, Object: *RefTo(alias)}
			add("its "+alias.String()+" at work", e.all(), scenario.Step{OtherTool: scaling}, scenario.Step{Restart: &scenario.Stop{}})
		}
		if alias.IsWorkload() && alias.Group == "apps" && alias.Kind != "ReplicaSet" {
			restart := &scenario.OtherTool{Action: scenario.RolloutRestart, Object: *RefTo(alias)}
			add("kubectl rollout restart of its "+alias.String(), e.all(), scenario.Step{OtherTool: restart})
			if e.spec.Workloads == scenario.WorkloadsReal {
				// Simulated Pods are replaced in seconds, before a controller that polls has looked.
				slow := &scenario.PodFault{Type: scenario.PodPending, Optional: true}
				add("a slow rollout restart of its "+alias.String(), e.all(), scenario.Step{PodFault: slow}, scenario.Step{OtherTool: restart}, waitOutBadSpell)
			}
		}
		if alias.IsWorkload() && alias.Group == "apps" || alias.IsCore("Pod") {
			injections = append(injections, scenario.Step{OtherTool: &scenario.OtherTool{Action: scenario.Inject, Object: scenario.Ref{Kind: alias.QualifiedKind()}}})
		}
	}
	if len(injections) > 0 {
		add("a webhook that injects a sidecar", e.spec.Given, append(injections, e.creation(e.inputs)...)...)
	}
	return runs
}
