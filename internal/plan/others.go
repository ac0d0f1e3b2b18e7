package plan

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FamilyControllers is that of the runs in which one of several controllers starts late or restarts.
const FamilyControllers = "controllers"

// OtherControllers returns the runs in which each controller starts after the others have done what they can, and those in which each further one restarts.
func (e *Exploration) OtherControllers() (runs []Run) {
	if len(e.spec.Controllers) == 0 {
		return nil
	}
	reference := e.Reference()
	steps := reference.Spec.Steps
	add := func(fault string, steps []scenario.Step) {
		run := Derive(reference, FamilyControllers, fault, steps)
		run.target = fault
		runs = append(runs, run)
	}
	add("the controller starts late", WhileDown(steps, 0, len(steps)))
	for _, program := range e.spec.Controllers {
		act := func(action scenario.ProgramAction) scenario.Step {
			return scenario.Step{OtherController: &scenario.OtherController{Name: program.Name, Action: action}}
		}
		add(program.Name+" starts late", append(slices.Clip(steps), act(scenario.StartProgram)))
		add(program.Name+" restarts", append(slices.Clip(steps), act(scenario.RestartProgram)))
	}
	return runs
}

// WhileOthersDown returns a change made while each further controller is down.
func WhileOthersDown(base Run) (runs []Run) {
	for _, program := range base.Spec.Controllers {
		stop := scenario.Step{OtherController: &scenario.OtherController{Name: program.Name, Action: scenario.StopProgram}}
		run := Derive(base, FamilyControllers, "while "+program.Name+" is down", insert(base.Spec.Steps, 0, stop))
		run.target = run.Fault
		runs = append(runs, run)
	}
	return runs
}
