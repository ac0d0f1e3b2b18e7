package judge

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// Undone is what another tool has put on an object, and the controller has taken off.
type Undone struct {
	Object object.Key
	What   Mark
}

// Mark is what another tool puts on an object.
type Mark string

// The marks.
const (
	FinalizerMark  Mark = "finalizer"
	LabelMark      Mark = "label"
	AnnotationMark Mark = "annotation"
	RestartMark    Mark = "restart"
	ReplicasMark   Mark = "replicas"
)

// undidOthersWork gives one failure for all kinds, since one function usually writes them all.
func (t *judged) undidOthersWork() (failures []*Failure) {
	told := map[string]bool{}
	for _, u := range t.Undone {
		f := &Failure{
			Class: result.HotLoop, Trigger: Trigger{Text: "Fight with another tool", rank: rankChild}, Object: u.Object,
			Effect: fmt.Sprintf("%s loses its %s again and again", u.Object.Kind, u.What), cause: cause{names: []string{"fight with a tool"}, broad: true},
			Story: fmt.Sprintf("Each time that another tool adds its %s to %s, the controller takes it off. With a tool that puts it back, such as a policy engine, both write without end.", u.What, u.Object),
			Hint:  "Write only the fields that the controller owns: merge labels and annotations into those that are there, or use server-side apply.",
		}
		if u.What == FinalizerMark {
			f.Class, f.Trigger.Text, f.names[0] = result.Violation, "Another tool's finalizer", "finalizer of a tool"
			f.Effect, f.Story = u.Object.Kind+" loses it", fmt.Sprintf("The controller takes another tool's finalizer off %s, so the clean-up that it stands for never happens.", u.Object)
			f.Hint = "Add and remove only the controller's own finalizer, and keep those of others when it updates an object."
		}
		if u.What == ReplicasMark {
			f.Class, f.Trigger.Text, f.names[0] = result.Violation, "Its autoscaler at work", "autoscaler undone"
			f.Effect, f.Story = u.Object.Kind+" is scaled back", fmt.Sprintf("The controller puts back the replicas of %s, so its autoscaler has no effect.", u.Object)
			f.Hint = "Set replicas only at creation where there is an autoscaler, or leave them out of a server-side apply."
		}
		if u.What == RestartMark {
			f.Class, f.Trigger.Text, f.names[0] = result.Violation, "kubectl rollout restart", "restart undone"
			f.Effect = u.Object.Kind + " keeps old Pods"
			f.Story = fmt.Sprintf("The controller takes the annotation restartedAt off the pod template of %s, so the rollout is called off before it has replaced every Pod.", u.Object)
			f.Hint = "Merge the annotations of the pod template into those that are there, or use server-side apply."
		}
		if u.What == LabelMark {
			f.rule(t.rule(ruleExactLabels))
		}
		if !told[f.ID()] && !t.goal.Noise.Ignores(t.SetUp.State.Objects[u.Object], "") {
			told[f.ID()], failures = true, append(failures, f)
		}
	}
	return failures
}
