package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// OtherTool does to an object what a tool beside the controller might. The controller must not undo it.
type OtherTool struct {
	// Action is addFinalizer, removeFinalizer, keepLabeling, autoscale, rolloutRestart or inject.
	Action ToolAction `json:"action"`
	// Object selects the objects: for autoscale a HorizontalPodAutoscaler, and for inject a kind.
	Object Ref `json:"object"`
}

// ToolAction is what another tool does.
type ToolAction string

// The values of ToolAction.
const (
	AddFinalizer    ToolAction = "addFinalizer"
	RemoveFinalizer ToolAction = "removeFinalizer"
	// KeepLabeling adds a label and an annotation, puts them back whenever they go, and in the end removes them.
	KeepLabeling ToolAction = "keepLabeling"
	// Autoscale scales the target of an autoscaler within its bounds, and after the last step scales it back.
	Autoscale ToolAction = "autoscale"
	// RolloutRestart annotates the pod template of a workload, as kubectl rollout restart does.
	RolloutRestart ToolAction = "rolloutRestart"
	// Inject adds a mutating webhook that gives Pods or workloads a sidecar, a label and default resources, until the run ends.
	Inject ToolAction = "inject"
)

// ToolsName is the tool's finalizer, and the key of its label and of its annotation.
const ToolsName = "tool.example.com/seen"

var otherToolAction = action{
	name: "otherTool",
	is:   func(s Step) bool { return s.OtherTool != nil },
	describe: func(s Step) string {
		words := map[ToolAction]string{
			AddFinalizer: "adds a finalizer to", RemoveFinalizer: "removes its finalizer from", KeepLabeling: "keeps labeling",
			Autoscale: "scales the target of", RolloutRestart: "restarts", Inject: "injects a sidecar into each",
		}
		return strings.Join([]string{"another tool", words[s.OtherTool.Action], s.OtherTool.Object.String()}, " ")
	},
	check: func(v *validator, s *Step) {
		oneOf(v, &s.OtherTool.Action, "action", string(AddFinalizer), string(RemoveFinalizer), string(KeepLabeling), string(Autoscale), string(RolloutRestart), string(Inject))
		v.refWithKind(&s.OtherTool.Object, &s.OtherTool.Object)
		kind, _, _ := strings.Cut(s.OtherTool.Object.Kind, ".")
		switch ref := s.OtherTool.Object; s.OtherTool.Action {
		case RolloutRestart:
			v.require(slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, kind), &s.OtherTool.Object,
				"rolloutRestart needs the kind Deployment, StatefulSet or DaemonSet, and not %s", ref.Kind)
		case Autoscale:
			v.require(ref.MatchesName("autoscaling", "HorizontalPodAutoscaler", ref.Namespace, ref.Name), &s.OtherTool.Object, "autoscale needs a HorizontalPodAutoscaler, and not a %s", ref.Kind)
		case Inject:
			v.require(slices.Contains([]string{"Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"}, kind), &s.OtherTool.Object,
				"inject needs the kind Pod, Deployment, ReplicaSet, StatefulSet or DaemonSet, and not %s", ref.Kind)
		}
		v.hasFinalizer = v.hasFinalizer || s.OtherTool.Action == AddFinalizer
		v.require(v.hasFinalizer || s.OtherTool.Action != RemoveFinalizer, &s.OtherTool.Action, "removeFinalizer needs an addFinalizer before it")
	},
	touches: func(s Step) Effect {
		switch s.OtherTool.Action {
		case Inject:
			// It is a part of the cluster from then on, and so of the baseline too.
			return Effect{Hidden: true}
		case RolloutRestart:
			return Effect{Refs: []Ref{s.OtherTool.Object}}
		case Autoscale:
			return Effect{Disturbs: true, Trigger: "Its autoscaler at work", Reads: []Ref{s.OtherTool.Object}}
		case KeepLabeling:
			return Effect{Disturbs: true, Trigger: "Another tool's label", Reads: []Ref{s.OtherTool.Object}}
		}
		return Effect{Disturbs: true, Trigger: "Another tool's finalizer", Reads: []Ref{s.OtherTool.Object}}
	},
	refuse: func(s Step, in Platform) error {
		if s.OtherTool.Action == Inject && in.HasNodes {
			return errors.New("the action inject needs the default cluster, whose server can reach a webhook on loopback")
		}
		return nil
	},
	take: func(ctx context.Context, r Runner, s Step) error { return r.Tool.Act(ctx, *s.OtherTool, s.Source) },
}
