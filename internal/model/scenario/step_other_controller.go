package scenario

import "context"

// OtherController acts on one of the further controllers. One that is down at the end of the steps is started then.
type OtherController struct {
	// Name is its name under controllers.
	Name string `json:"name"`
	// Action is stop, start or restart. A controller whose first step is start does not run before that.
	Action ProgramAction `json:"action"`
}

// ProgramAction is what is done to a further controller.
type ProgramAction string

// The values of ProgramAction.
const (
	StopProgram    ProgramAction = "stop"
	StartProgram   ProgramAction = "start"
	RestartProgram ProgramAction = "restart"
)

var otherControllerAction = action{
	name:     "otherController",
	is:       func(s Step) bool { return s.OtherController != nil },
	describe: func(s Step) string { return string(s.OtherController.Action) + " " + s.OtherController.Name },
	check: func(v *validator, s *Step) {
		c := s.OtherController
		if v.require(len(v.controllers) > 0, &c.Name, "no further controller is named %q; controllers lists them", c.Name) {
			oneOf(v, &c.Name, "controller", v.controllers...)
		}
		oneOf(v, &c.Action, "action", string(StopProgram), string(StartProgram), string(RestartProgram))
	},
	touches: func(s Step) Effect {
		words := map[ProgramAction]string{StopProgram: " is down", StartProgram: " starts late", RestartProgram: " restarts"}
		return Effect{Disturbs: true, Trigger: s.OtherController.Name + words[s.OtherController.Action]}
	},
	take: func(ctx context.Context, r Runner, s Step) error { return r.Others.Act(ctx, *s.OtherController) },
}

// StartsLate reports whether the first step on a further controller starts it, so that it is not to run before.
func (s Spec) StartsLate(name string) bool {
	for _, step := range s.Steps {
		if c := step.OtherController; c != nil && c.Name == name {
			return c.Action == StartProgram
		}
	}
	return false
}
