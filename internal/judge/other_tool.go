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

// undoing is how the loss of a mark is told. The effect takes the object's kind and the mark, and the story the object and the mark.
type undoing struct {
	class                               result.Class
	trigger, cause, effect, story, hint string
}

var fight = undoing{
	class: result.HotLoop, trigger: "Fight with another tool", cause: "fight with a tool", effect: "%[1]s loses its %[2]s again and again",
	story: "Each time that another tool adds its %[2]s to %[1]s, the controller takes it off. With a tool that puts it back, such as a policy engine, both write without end.",
	hint:  "Write only the fields that the controller owns: merge labels and annotations into those that are there, or use server-side apply.",
}

var undoings = map[Mark]undoing{
	LabelMark: fight, AnnotationMark: fight,
	FinalizerMark: {
		class: result.Violation, trigger: "Another tool's finalizer", cause: "finalizer of a tool", effect: "%[1]s loses it",
		story: "The controller takes another tool's finalizer off %[1]s, so the clean-up that it stands for never happens.",
		hint:  "Add and remove only the controller's own finalizer, and keep those of others when it updates an object.",
	},
	ReplicasMark: {
		class: result.Violation, trigger: "Its autoscaler at work", cause: "autoscaler undone", effect: "%[1]s is scaled back",
		story: "The controller puts back the replicas of %[1]s, so its autoscaler has no effect.",
		hint:  "Set replicas only at creation where there is an autoscaler, or leave them out of a server-side apply.",
	},
	RestartMark: {
		class: result.Violation, trigger: "kubectl rollout restart", cause: "restart undone", effect: "%[1]s keeps old Pods",
		story: "The controller takes the annotation restartedAt off the pod template of %[1]s, so the rollout is called off before it has replaced every Pod.",
		hint:  "Merge the annotations of the pod template into those that are there, or use server-side apply.",
	},
}

// undidOthersWork gives one failure for all kinds, since one function usually writes them all.
func (t *judged) undidOthersWork() (failures []*Failure) {
	told := map[string]bool{}
	for _, u := range t.Undone {
		how := undoings[u.What]
		f := &Failure{
			Class: how.class, Trigger: Trigger{Text: how.trigger, rank: rankChild}, Object: u.Object, cause: cause{names: []string{how.cause}, broad: true},
			Effect: fmt.Sprintf(how.effect, u.Object.Kind, u.What), Story: fmt.Sprintf(how.story, u.Object, u.What), Hint: how.hint,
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
