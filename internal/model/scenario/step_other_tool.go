package scenario

import (
	"context"
	"strings"
)

// OtherTool does to an object what a tool beside the controller might. The controller must not undo it.
type OtherTool struct {
	// Action is addFinalizer, removeFinalizer or keepLabeling.
	Action ToolAction `json:"action"`
	// Object selects the objects.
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
)

// ToolsName is the tool's finalizer, and the key of its label and of its annotation.
const ToolsName = "tool.example.com/seen"

var otherToolAction = action{
	name: "otherTool",
	is:   func(s Step) bool { return s.OtherTool != nil },
	describe: func(s Step) string {
		words := map[ToolAction]string{AddFinalizer: "adds a finalizer to", RemoveFinalizer: "removes its finalizer from", KeepLabeling: "keeps labeling"}
		return strings.Join([]string{"another tool", words[s.OtherTool.Action], s.OtherTool.Object.String()}, " ")
	},
	check: func(v *validator, s *Step) {
		oneOf(v, &s.OtherTool.Action, "action", string(AddFinalizer), string(RemoveFinalizer), string(KeepLabeling))
		v.refWithKind(&s.OtherTool.Object, &s.OtherTool.Object)
		v.hasFinalizer = v.hasFinalizer || s.OtherTool.Action == AddFinalizer
		v.require(v.hasFinalizer || s.OtherTool.Action != RemoveFinalizer, &s.OtherTool.Action, "removeFinalizer needs an addFinalizer before it")
	},
	touches: func(s Step) Effect {
		trigger := "Another tool's finalizer"
		if s.OtherTool.Action == KeepLabeling {
			trigger = "Another tool's label"
		}
		return Effect{Disturbs: true, Trigger: trigger, Reads: []Ref{s.OtherTool.Object}}
	},
	take: func(ctx context.Context, r Runner, s Step) error { return r.Tool.Act(ctx, *s.OtherTool, s.Source) },
}
