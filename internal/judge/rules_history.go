package judge

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
		hadNoOrder := len(c.spec.Steps) == 0 && !c.Health.IsWorse(c.want, c.got)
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
	return func(c comparison, d state.Difference) bool { return c.hasOtherHistory() && covers(c, d) }
}

func (c comparison) hasOtherHistory() bool {
	return c.once("other history", func() bool {
		return !c.withinRun && !c.isDisturbed() && len(c.stepInputs()) > 0 && !c.tookTheSameSteps() && len(c.wrongAtStart()) == 0
	})
}

func (c comparison) followsEdit(state.Difference) bool {
	return c.once("edit", func() bool {
		edited := slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool { return input.Action == trace.Changed && !c.isInput(input.Object) })
		return edited && !c.Health.IsWorse(c.got, c.want) && c.keepsFailing() == "" && !c.anyDifference(c.isPutBackLater)
	})
}

// isOrderedSize reports whether a workload lacks the number of replicas that the spec of an input gives.
func (c comparison) isOrderedSize(d state.Difference) bool {
	return d.Object.IsWorkload() && d.Field == "spec.replicas" && slices.ContainsFunc(c.got.Keys(), func(key object.Key) bool {
		return c.isInput(key) && !key.IsBuiltIn() && hasNumber(c.got.Objects[key].Object["spec"], d.Want)
	})
}

func hasNumber(value any, number string) bool {
	has := func(part any) bool { return hasNumber(part, number) }
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), has)
	case []any:
		return slices.ContainsFunc(value, has)
	}
	return value != nil && fmt.Sprint(value) == number
}

// isPutBackLater reports whether the controller restores an ordered size once another field is edited too.
// Then it leaves neither edits nor that field alone.
func (c comparison) isPutBackLater(d state.Difference) bool {
	later := c.goal.SecondEdit
	return later != nil && c.isOrderedSize(d) && later.End.State.Objects[d.Object] != nil &&
		!hasPlace(c.goal.Noise.Diff(c.want, later.End.State), d.Place)
}

func (c comparison) followsOneShot(d state.Difference) bool {
	// A request that has been served keeps the labels and annotations that it was made with.
	if (strings.HasPrefix(d.Field, "metadata.labels") || strings.HasPrefix(d.Field, "metadata.annotations")) &&
		!c.isInput(d.Object) && hasFinished(c.got.Objects[d.Object]) && !c.isWorse() && c.changedAnInput() {
		return true
	}
	if d.Missing() && c.foundItsData() {
		if d.Field == "" && (d.Object.IsKind("Job.batch") || hasFinished(c.want.Objects[d.Object])) || d.InStatus() && isNumber(d.Want) && c.isInput(d.Object) {
			return true
		}
	}
	return slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool {
		key := input.Object
		runsOnce := key.QualifiedKind() == "Job.batch" || key.IsCore("Pod") || hasFinished(c.lastVersionOf(key)) && !c.isWorse()
		return runsOnce && input.Action == trace.Deleted && !c.isInput(key)
	})
}

// foundItsData reports whether an input was created again beside a Secret or a claim that its predecessor had left, and is well.
func (c comparison) foundItsData() bool {
	return c.once("found its data", func() bool {
		inputs := c.stepInputs()
		last := inputs[len(inputs)-1]
		isKept := func(key object.Key) bool {
			kept, now := c.Earlier[len(c.Earlier)-1].Objects[key], c.got.Objects[key]
			return (key.IsCore("Secret") || key.IsCore("PersistentVolumeClaim")) && !c.isInput(key) && kept != nil && kept.GetUID() == now.GetUID() &&
				state.Mentions(c.lastVersionOf(last.Object), key.Name)
		}
		return last.Action == trace.Created && len(c.Earlier) > 0 && !c.isWorse() && slices.ContainsFunc(c.got.Keys(), isKept)
	})
}

var finished = regexp.MustCompile(`(?i)^(completed?|succeeded|finished|done|issued|signed|fulfilled|executed)$`)

// hasFinished reports whether a custom resource, which may be nil, says that its work is over.
func hasFinished(obj *unstructured.Unstructured) bool {
	if obj == nil || object.KeyOf(obj).IsBuiltIn() {
		return false
	}
	return object.Field[string](obj.Object, "status", "completionTime") != "" ||
		slices.ContainsFunc(allSigns(obj), func(c object.Condition) bool {
			// A lasting object's last reconcile has succeeded too.
			return c.Status == "True" && (finished.MatchString(c.Type) || finished.MatchString(c.Reason) && c.Reason != "Succeeded")
		})
}

// lastVersionOf returns an object as it was deleted, or nil.
func (o *Observation) lastVersionOf(key object.Key) *unstructured.Unstructured {
	for _, life := range slices.Backward(o.Lives) {
		if life.New == nil && life.Key() == key {
			return life.Old
		}
	}
	return nil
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
