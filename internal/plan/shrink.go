package plan

import (
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
)

// Shrink returns the simplest run that it finds to fail still. It drops faults,
// then steps, then turns steps into given objects, and last drops those.
// stepsChanged tells fails whether the cause may rightly be told differently.
func (e *Exploration) Shrink(run Run, fails func(candidate Run, stepsChanged bool) bool) Run {
	try := func(given scenario.Objects, steps []scenario.Step) bool {
		candidate := run
		candidate.Derived, candidate.Spec.Given, candidate.Spec.Steps = true, given, steps
		if run.Spec.Baseline != nil {
			candidate.Spec.Baseline = e.baselineOf(candidate.Spec)
		}
		if !fails(candidate, len(steps) != len(run.Spec.Steps)) {
			return false
		}
		run = candidate
		return true
	}
	if slices.ContainsFunc(run.Spec.Steps, judge.Disturbs) {
		try(run.Spec.Given, undisturbed(run.Spec.Steps))
	}
	for i := len(run.Spec.Steps) - 1; i >= 0; i-- {
		if step := run.Spec.Steps[i]; len(run.Spec.Steps) > 1 && (!judge.Disturbs(step) || step.Heal != nil) && !installsCRD(step) {
			try(run.Spec.Given, slices.Delete(slices.Clone(run.Spec.Steps), i, i+1))
		}
	}
	for i := 0; i < len(run.Spec.Steps)-1; {
		step := run.Spec.Steps[i]
		if !canBeGiven(run.Spec.Steps, i) || !try(append(without(run.Spec.Given, step.Apply[0]), step.Apply[0]), slices.Delete(slices.Clone(run.Spec.Steps), i, i+1)) {
			i++
		}
	}
	for _, obj := range slices.Backward(run.Spec.Given) {
		if e.isInput(obj) && !isTouched(obj, run.Spec.Steps) {
			try(without(run.Spec.Given, obj), run.Spec.Steps)
		}
	}
	return run
}

// canBeGiven reports whether a step applies one object that no earlier step has touched.
func canBeGiven(steps []scenario.Step, i int) bool {
	return len(steps[i].Apply) == 1 && !installsCRD(steps[i]) && !isTouched(steps[i].Apply[0], steps[:i])
}

func isTouched(obj scenario.Object, steps []scenario.Step) bool {
	name := touches(apply(obj))[0]
	return slices.ContainsFunc(steps, func(step scenario.Step) bool { return slices.Contains(touches(step), name) })
}

func installsCRD(step scenario.Step) bool { return len(lateCRDs([]scenario.Step{step})) > 0 }
