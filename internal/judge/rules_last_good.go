package judge

import (
	"cmp"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// isLastGoodResult covers what a controller keeps when an input has gone, or has turned bad.
func (c comparison) isLastGoodResult(d state.Difference) bool {
	isStuck := c.once("stuck", func() bool {
		return c.isWorse() || c.anyDifference(func(d state.Difference) bool { return d.Field == state.Terminating })
	})
	switch {
	case isStuck || c.isOrphan(d) || c.isStaleEntry(d):
		return false
	case len(c.goneInputs()) > 0:
		// What the one that is gone leaves behind is for the run that deletes it alone to judge.
		return d.Field == "" && d.Extra() || !c.harmsSurvivor(d)
	}
	// A create that fails may leave what it had begun, which a result that is kept has no need of.
	isOfFailedCreate := d.Field == "" && d.Course == state.Stayed && c.Health.IsWorse(c.want, c.got)
	return c.changedAnInput() && c.turnedBad() && (d.Extra() || d.InStatus() || isOfFailedCreate)
}

// isStaleEntry reports whether a child that is still wanted keeps what a deleted custom resource gave it.
// No other input names that one, and a fresh create does well without it, so there is no bad result to shun.
func (c comparison) isStaleEntry(d state.Difference) bool {
	isEntry := d.Field != "" && d.Extra() && d.Course == state.Stayed && !d.IsRecord() && !c.isInput(d.Object)
	return isEntry && c.once("dispensable", func() bool {
		isNeeded := func(gone object.Key) bool {
			return gone.IsBuiltIn() || slices.ContainsFunc(c.got.Keys(), func(user object.Key) bool {
				return c.isInput(user) && state.RefersTo(c.got.Objects[user], gone.Name)
			})
		}
		return len(c.goneInputs()) > 0 && !slices.ContainsFunc(c.goneInputs(), isNeeded) && !c.turnedBad()
	})
}

func (c comparison) changedAnInput() bool {
	return slices.ContainsFunc(c.stepInputs(), func(input trace.Input) bool {
		return c.isInput(input.Object) && (input.Action == trace.Changed || input.Action == trace.StatusChanged)
	})
}

// turnedBad reports whether a fresh create of the final inputs fails, or brings a complaint that the first ones did not.
func (c comparison) turnedBad() bool {
	return c.once("turned bad", func() bool {
		usual := map[string]bool{}
		for _, e := range c.Events {
			if isError(e) && e.Step < c.lastChange() {
				usual[gist(e.Text)] = true
			}
		}
		isNewError := func(line string) bool { return !usual[gist(line)] && !isConflict.MatchString(line) }
		fresh := c.goal.Baseline
		return c.Health.IsWorse(c.want, c.got) || slices.ContainsFunc(fresh.errorsAfterRestart(), isNewError)
	})
}

// lastChange returns the number of the last step that changed an input.
func (o *Observation) lastChange() (step int) {
	for _, input := range o.stepInputs() {
		step = input.Step
	}
	return step
}

// harmsSurvivor reports whether a difference is in the work for an input whose twin, with the same spec, was deleted.
// It is not if it belongs to another input, which was made from the one that is gone.
func (c comparison) harmsSurvivor(d state.Difference) bool {
	return slices.ContainsFunc(c.goneInputs(), func(gone object.Key) bool {
		return c.hasTwin(gone) && !slices.ContainsFunc(c.got.Keys(), func(user object.Key) bool {
			obj := c.got.Objects[user]
			usesIt := c.isInput(user) && user.GroupKind() != gone.GroupKind() && state.Mentions(obj, gone.Name)
			return usesIt && (d.Object == user || d.Object.GroupKind() != gone.GroupKind() && !c.isOwnedByKind(d.Object, gone.Kind))
		})
	})
}

func (c comparison) hasTwin(gone object.Key) bool {
	last := c.lastVersionOf(gone)
	if last == nil || gone.IsBuiltIn() || last.Object["spec"] == nil {
		return false
	}
	return slices.ContainsFunc(c.got.Keys(), func(key object.Key) bool {
		return key.GroupKind() == gone.GroupKind() && c.isInput(key) &&
			reflect.DeepEqual(c.got.Objects[key].Object["spec"], last.Object["spec"])
	})
}

func (c comparison) isOwnedByKind(key object.Key, kind string) bool {
	obj := cmp.Or(c.got.Objects[key], c.want.Objects[key])
	isOfKind := func(owner metav1.OwnerReference) bool { return owner.Kind == kind }
	return obj != nil && slices.ContainsFunc(obj.GetOwnerReferences(), isOfKind)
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
	if c.outlivesItsOwner(d) {
		return true
	}
	return !c.isOrderedSecret(d.Object) && c.once("owners gone", func() bool {
		reconciled := func(key object.Key) bool { return !key.IsBuiltIn() && c.isInput(key) && c.wroteTo(key) }
		return slices.ContainsFunc(c.goneInputs(), reconciled) && !slices.ContainsFunc(c.got.Keys(), reconciled)
	})
}

// isOrderedSecret reports whether the spec of an input that is gone gave a Secret its name. Others consume such a one, and may still need it.
func (c comparison) isOrderedSecret(key object.Key) bool {
	return key.IsCore("Secret") && slices.ContainsFunc(c.goneInputs(), func(gone object.Key) bool {
		return state.RefersTo(c.lastVersionOf(gone), key.Name)
	})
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
