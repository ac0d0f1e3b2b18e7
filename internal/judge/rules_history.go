package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

func (c comparison) followsLateCRD(state.Difference) bool {
	return c.hasStep(scenario.Step.InstallsCRD)
}

func (c comparison) followsCachedLookup(state.Difference) bool { return c.failedUnlikelyLookup() }

func (t *judged) failedUnlikelyLookup() bool {
	return t.goal.UnlikelyLookups && t.hasStep(func(step scenario.Step) bool { return step.Fault != nil && step.Fault.Match.From != "" })
}

// followsFinalDecision excuses what the order of inputs decided, and not what a fault or a race at start-up did.
func (c comparison) followsFinalDecision(state.Difference) bool {
	return c.once("final", func() bool {
		hadNoOrder := len(c.spec.Steps) == 0 && !c.health().IsWorse(c.want, c.got)
		if c.withinRun || c.isDisturbed() || hadNoOrder || len(c.spec.Compare.Final) == 0 || len(c.wrongAtStart()) > 0 {
			return false
		}
		return c.anyDifference(func(d state.Difference) bool {
			obj := c.got.Objects[d.Object]
			return progressOf(obj) != progressOf(c.want.Objects[d.Object]) &&
				slices.ContainsFunc(c.spec.Compare.Final, func(final scenario.KindCondition) bool { return hasCondition(obj, final) })
		})
	})
}

// followsSwap reports whether two inputs of one kind have each other's conditions.
func (c comparison) followsSwap(state.Difference) bool {
	return !c.withinRun && c.once("swap", func() bool {
		moves := map[[3]string]bool{}
		return c.anyDifference(func(d state.Difference) bool {
			got, want := progressOf(c.got.Objects[d.Object]), progressOf(c.want.Objects[d.Object])
			if got == want || !c.isInput(d.Object) {
				return false
			}
			moves[[3]string{d.Object.QualifiedKind(), got, want}] = true
			return moves[[3]string{d.Object.QualifiedKind(), want, got}]
		})
	})
}

// byHistory confines a rule to a controller that still works, and whose baseline never saw what this run deleted, edited or replaced.
func byHistory(covers func(comparison, state.Difference) bool) func(comparison, state.Difference) bool {
	return func(c comparison, d state.Difference) bool {
		applies := c.once("other history", func() bool {
			return !c.withinRun && !c.isDisturbed() && len(c.stepInputs()) > 0 && !c.baselineTookTheSameSteps() && len(c.wrongAtStart()) == 0
		})
		return applies && covers(c, d)
	}
}

func (c comparison) followsEdit(state.Difference) bool {
	return c.once("edit", func() bool {
		edited := slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool { return input.Action == trace.Changed && !c.isInput(input.Object) })
		return edited && !c.health().IsWorse(c.got, c.want) && c.keepsFailing() == ""
	})
}

func (c comparison) followsOneShot(state.Difference) bool {
	return slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool {
		runsOnce := input.Object.QualifiedKind() == "Job.batch" || input.Object.IsCore("Pod")
		return runsOnce && input.Action == trace.Deleted && !c.isInput(input.Object)
	})
}

func (c comparison) followsProtection(state.Difference) bool {
	return c.once("protection", func() bool {
		return c.anyDifference(func(d state.Difference) bool { return d.Field == state.Terminating && c.isReferredTo(d.Object) })
	})
}

func (c comparison) isReferredTo(key object.Key) bool {
	return slices.ContainsFunc(c.got.Keys(), func(other object.Key) bool {
		obj := c.got.Objects[other]
		return other != key && (c.isInput(other) || key.IsCore("PersistentVolumeClaim") && other.IsCore("Pod")) && obj.GetDeletionTimestamp() == nil && state.Mentions(obj, key.Name)
	})
}

func (c comparison) followsCascade(state.Difference) bool {
	return c.once("cascade", func() bool {
		return c.anyDifference(func(d state.Difference) bool {
			return d.Field == "" && d.Missing() && c.isInput(d.Object) && !c.wasInTheWay(d.Object)
		})
	})
}

func (c comparison) isLastGoodResult(d state.Difference) bool {
	isStuck := c.once("stuck", func() bool {
		return c.health().IsWorse(c.got, c.want) || c.anyDifference(func(d state.Difference) bool { return d.Field == state.Terminating })
	})
	switch {
	case isStuck || c.isOrphan(d):
		return false
	case len(c.goneInputs()) > 0:
		// What the one that is gone leaves behind is for the run that deletes it alone to judge.
		return !c.lostItsTwin() || d.Field == "" && d.Extra()
	case !slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool {
		return input.Action == trace.Changed || input.Action == trace.StatusChanged
	}):
		return false
	case c.once("turned bad", func() bool { return c.health().IsWorse(c.want, c.got) }):
		return d.Extra() || d.InStatus()
	}
	return d.Extra() && !c.isStaleCopy(d) && (d.InStatus() || len(c.specEdits()) == 0)
}

// goneInputs returns the inputs that the steps deleted for good.
func (c comparison) goneInputs() (gone []object.Key) {
	for _, input := range c.stepInputs() {
		if input.Action == trace.Deleted && c.isInput(input.Object) && c.want.Objects[input.Object] == nil {
			gone = append(gone, input.Object)
		}
	}
	return gone
}

// isOrphan reports whether an object that holds no data outlives all the custom resources that the controller reconciled.
func (c comparison) isOrphan(d state.Difference) bool {
	if d.Field != "" || !d.Extra() || d.Object.IsCore("PersistentVolumeClaim") || d.Object.IsCore("Namespace") {
		return false
	}
	return c.once("owners gone", func() bool {
		reconciled := func(key object.Key) bool { return !key.IsBuiltIn() && c.isInput(key) && c.wroteTo(key) }
		return slices.ContainsFunc(c.goneInputs(), reconciled) && !slices.ContainsFunc(c.got.Keys(), reconciled)
	}) || c.outlivesItsOwner(d)
}

// outlivesItsOwner reports whether an object's own owner reference names an input that is gone.
func (c comparison) outlivesItsOwner(d state.Difference) bool {
	return slices.ContainsFunc(c.goneInputs(), func(gone object.Key) bool {
		for _, owner := range c.got.Objects[d.Object].GetOwnerReferences() {
			if owner.Kind == gone.Kind && owner.Name == gone.Name {
				return true
			}
		}
		return false
	})
}
