package plan

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Shrink returns the simplest run that it finds to fail still. It drops faults,
// then steps, then turns steps into given objects, and last drops fields and objects.
func (e *Exploration) Shrink(run Run, fails func(candidate Run) bool) Run {
	fixed := byKey(e.spec.Given)
	s := shrinking{run: run, fails: fails, baselineOf: e.baselineOf, samples: e.inputs}
	s.isInput = func(obj scenario.Object) bool { _, found := fixed[keyOf(obj)]; return !found }
	return s.shrink()
}

// ShrinkTest does as [Exploration.Shrink] for a run of a written test, of another order of it, or of it under a fault.
func ShrinkTest(run Run, fails func(candidate Run) bool) Run {
	setUp := byKey(run.Spec.Given)
	s := shrinking{run: run, fails: fails, isInput: func(obj scenario.Object) bool { _, found := setUp[keyOf(obj)]; return !found }}
	s.baselineOf = func(spec scenario.Spec) *scenario.Baseline {
		return &scenario.Baseline{Given: spec.Given, Steps: slices.DeleteFunc(slices.Clone(spec.Steps), scenario.Step.Disturbs)}
	}
	if written := run.Spec.Baseline; written != nil && !run.SharesExpectations {
		s.baselineOf, s.keepsCommands = func(spec scenario.Spec) *scenario.Baseline { return narrowed(*written, spec) }, true
	}
	return s.shrink()
}

// narrowed returns a baseline without the objects that spec no longer has.
func narrowed(baseline scenario.Baseline, spec scenario.Spec) *scenario.Baseline {
	kept := slices.Clone(spec.Given)
	for _, step := range spec.Steps {
		kept = append(kept, step.Apply...)
	}
	var steps []scenario.Step
	for _, step := range baseline.Steps {
		applies := step.Apply != nil
		if step.Apply = without(step.Apply, without(step.Apply, kept...)...); !applies || len(step.Apply) > 0 {
			steps = append(steps, step)
		}
	}
	baseline.Steps = steps
	return &baseline
}

// shrinking is the simplest failing run so far.
type shrinking struct {
	run        Run
	fails      func(candidate Run) bool
	baselineOf func(scenario.Spec) *scenario.Baseline
	// isInput reports whether a given object may be dropped.
	isInput func(scenario.Object) bool
	// samples are the objects whose fields may be dropped, as the user wrote them.
	samples scenario.Objects
	// keepsCommands says that the baseline runs the commands whatever the run does.
	keepsCommands bool
}

func (s *shrinking) shrink() Run {
	if slices.ContainsFunc(s.steps(), scenario.Step.Disturbs) {
		s.try(s.run.Spec.Given, slices.DeleteFunc(slices.Clone(s.steps()), scenario.Step.Disturbs))
	}
	if spec := s.run.Spec; len(spec.Expect) > 0 {
		spec.Expect = nil
		s.trySpec(spec)
	}
	if s.run.Family == FamilySoak {
		s.dropFaults()
	}
	s.dropSteps()
	s.giveSteps()
	s.dropFields()
	s.dropObjects()
	return s.run
}

func (s *shrinking) steps() []scenario.Step { return s.run.Spec.Steps }

func (s *shrinking) stepsWithout(i int) []scenario.Step {
	return slices.Delete(slices.Clone(s.steps()), i, i+1)
}

func (s *shrinking) try(given scenario.Objects, steps []scenario.Step) bool {
	spec := s.run.Spec
	spec.Given, spec.Steps = given, steps
	return s.trySpec(spec)
}

func (s *shrinking) trySpec(spec scenario.Spec) bool {
	candidate := s.run
	candidate.Derived, candidate.Spec = true, spec
	if spec.Baseline != nil {
		candidate.Spec.Baseline = s.baselineOf(spec)
	}
	if !s.fails(candidate) {
		return false
	}
	s.run = candidate
	return true
}

// isChecked reports whether something is expected from step i on. What leads up to
// that must stay, or the run would fail for its absence, whatever the controller does.
func (s *shrinking) isChecked(i int) bool {
	return len(s.run.Spec.Expect) > 0 || slices.ContainsFunc(s.steps()[i:], isCheck)
}

func isCheck(step scenario.Step) bool { return step.Expect != nil || step.Exec != nil }

// dropFaults leaves those of a sequence's faults that are needed. A stop goes together with its start.
func (s *shrinking) dropFaults() {
	for i, step := range slices.Backward(s.steps()) {
		if step.Fault != nil {
			s.try(s.run.Spec.Given, s.stepsWithout(i))
		} else if step.Stop != nil {
			steps := s.stepsWithout(i)
			start := i + slices.IndexFunc(steps[i:], func(later scenario.Step) bool { return later.Start != nil })
			s.try(s.run.Spec.Given, slices.Delete(steps, start, start+1))
		}
	}
}

func (s *shrinking) dropSteps() {
	for i, step := range slices.Backward(s.steps()) {
		needed := step.Disturbs() && step.Heal == nil && step.PodFault == nil && (step.OtherTool == nil || step.OtherTool.Action != scenario.KeepLabeling) || step.InstallsCRD() ||
			step.Exec != nil && s.keepsCommands || step.Expect == nil && s.isChecked(i+1)
		if !needed && len(s.steps()) > 1 {
			s.try(s.run.Spec.Given, s.stepsWithout(i))
		}
	}
}

func (s *shrinking) giveSteps() {
	for i := 0; i < len(s.steps())-1 && !isCheck(s.steps()[i]); {
		step := s.steps()[i]
		canBeGiven := step.Apply != nil && !step.InstallsCRD() && len(untouched(step.Apply, s.steps()[:i])) == len(step.Apply)
		if !canBeGiven || !s.try(append(without(s.run.Spec.Given, step.Apply...), step.Apply...), s.stepsWithout(i)) {
			i++
		}
	}
}

func (s *shrinking) dropObjects() {
	for i, step := range s.steps() {
		// A schedule orders the events of the objects as they are, and means something else for fewer.
		if len(step.Apply) < 2 || step.InstallsCRD() || s.isChecked(i) || s.run.Spec.Schedule != 0 {
			continue
		}
		dropInHalves(step.Apply, func(dropped scenario.Objects) bool {
			steps := slices.Clone(s.steps())
			steps[i].Apply = without(steps[i].Apply, dropped...)
			return len(steps[i].Apply) > 0 && s.try(s.run.Spec.Given, steps)
		})
	}
	if !s.isChecked(0) {
		spare := slices.DeleteFunc(untouched(s.run.Spec.Given, s.steps()), func(obj scenario.Object) bool { return !s.isInput(obj) })
		dropInHalves(spare, func(dropped scenario.Objects) bool { return s.try(without(s.run.Spec.Given, dropped...), s.steps()) })
	}
}

// dropInHalves offers the items to drop: all at once, and then, last first, a few one by one and many in ever smaller parts.
func dropInHalves[S ~[]E, E any](items S, drop func(S) bool) {
	const few = 4
	switch {
	case len(items) > 2 && drop(items):
	case len(items) <= few:
		for i := range slices.Backward(items) {
			drop(items[i : i+1])
		}
	default:
		dropInHalves(items[len(items)/2:], drop)
		dropInHalves(items[:len(items)/2], drop)
	}
}

// untouched returns those of the objects that no step names.
func untouched(objects scenario.Objects, steps []scenario.Step) scenario.Objects {
	touched := map[string]bool{}
	for _, step := range steps {
		for _, name := range touches(step) {
			touched[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(obj scenario.Object) bool { return touched[touches(apply(obj))[0]] })
}

// CountObjects returns how many different objects a spec is given or applies.
func CountObjects(spec scenario.Spec) int {
	all := slices.Clone(spec.Given)
	for _, step := range spec.Steps {
		all = append(all, step.Apply...)
	}
	return len(byKey(all))
}
