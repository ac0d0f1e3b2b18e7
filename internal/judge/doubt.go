package judge

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Why a difference may be by design.
const (
	doubtLateCRD    = "Many operators need their CRDs to be there when they start."
	doubtWording    = "Only the reason of a condition differs, and reasons may rightly tell of what happened last."
	doubtRecord     = "Only a counter, or a leftover in the status of a healthy object, differs, and those may rightly tell of the past."
	doubtEdit       = "The controller may mean to leave edits of its objects alone."
	doubtOneShot    = "The controller may mean to run this only once."
	doubtKeepsLast  = "The controller may mean to keep its last good result when an input goes away or turns bad."
	doubtInUse      = "The finalizer may be protecting an object that another still refers to."
	doubtCascade    = "One of the inputs went away with another, so the two runs did not end with the same inputs."
	doubtCompetitor = "Two objects have swapped places, as happens when they compete and the first to come wins."
)

// doubtAboutRestart says why what a restart mended may be by design, or returns "".
func (t trial) doubtAboutRestart(mended []state.Difference) string {
	switch {
	case t.hasStep(InstallsCRD):
		return doubtLateCRD
	case all(mended, isReason) && len(Unready(t.End.State)) == 0:
		return doubtWording
	}
	return ""
}

// doubtAboutEndState says why differences that no restart mends may be by design, or returns "".
func (t trial) doubtAboutEndState(differences []state.Difference) string {
	if len(differences) == 0 {
		return ""
	}
	switch {
	case t.hasStep(InstallsCRD):
		return doubtLateCRD
	case all(differences, isReason):
		return doubtWording
	case all(differences, t.isRecordOfThePast):
		return doubtRecord
	case t.swapped(differences):
		return doubtCompetitor
	case t.hasStep(Disturbs) || t.baselineTookTheSameSteps():
		return ""
	}
	return t.doubtAboutHistory(differences)
}

func (t trial) isRecordOfThePast(d state.Difference) bool {
	if !d.InStatus() || slices.Contains(Unready(t.Settled.State), d.Object) {
		return isReason(d)
	}
	isNumber := func(text string) bool { _, err := strconv.Atoi(text); return err == nil }
	// A condition such as Degraded=False is often written only once it has been true.
	cleared := slices.ContainsFunc(object.Conditions(t.goal.Baseline.Truth().Objects[d.Object]), func(c object.Condition) bool {
		return c.Status == "False" && !isBadNews(c) && strings.HasPrefix(d.Field, "status.conditions["+c.Type+"]")
	})
	return isReason(d) && !d.Missing() || d.Extra() || d.Missing() && cleared || isNumber(d.Want) && isNumber(d.Got)
}

// doubtAboutHistory applies when the baseline never saw what this run deleted, edited or replaced.
func (t trial) doubtAboutHistory(differences []state.Difference) string {
	for _, input := range t.Inputs {
		if t.isInput(input.Object) || input.Action == StatusChanged {
			continue
		}
		switch kind := input.Object.QualifiedKind(); {
		case input.Action == Changed:
			return doubtEdit
		case kind == "Job.batch" || kind == "Pod":
			return doubtOneShot
		}
	}
	gone := t.goneInputs()
	for _, d := range differences {
		switch {
		case d.Field == state.Terminating && t.isReferredTo(d.Object):
			return doubtInUse
		case d.Field == state.Terminating:
			return ""
		case d.Field == "" && d.Missing() && t.isInput(d.Object):
			return doubtCascade
		}
	}
	if slices.ContainsFunc(differences, func(d state.Difference) bool { return t.isOrphan(d, gone) }) {
		return ""
	}
	if len(gone) > 0 || t.changesAnInput() && all(differences, t.keepsLastResult) {
		return doubtKeepsLast
	}
	return ""
}

// goneInputs returns the inputs that the steps deleted for good.
func (t trial) goneInputs() []object.Key {
	var gone []object.Key
	for _, input := range t.Inputs {
		if input.Action == Deleted && t.isInput(input.Object) && t.goal.Baseline.Truth().Objects[input.Object] == nil {
			gone = append(gone, input.Object)
		}
	}
	return gone
}

// isOrphan reports whether an object outlives all the custom resources that the subject reconciled.
func (t trial) isOrphan(d state.Difference, gone []object.Key) bool {
	if d.Field != "" || !d.Extra() || d.Object.IsCore("PersistentVolumeClaim") || d.Object.IsCore("Namespace") {
		return false
	}
	reconciled := func(key object.Key) bool { return !key.IsBuiltIn() && t.isInput(key) && t.wroteTo(key) }
	return slices.ContainsFunc(gone, reconciled) && !slices.ContainsFunc(t.Settled.State.Keys(), reconciled)
}

// keepsLastResult reports whether the run has something that the baseline never made, or a status that tells of it.
func (t trial) keepsLastResult(d state.Difference) bool {
	return d.Extra() || isReason(d) || len(Unready(t.goal.Baseline.Truth())) > 0 && d.InStatus()
}

func (t trial) isReferredTo(key object.Key) bool {
	return slices.ContainsFunc(t.Settled.State.Keys(), func(other object.Key) bool {
		obj := t.Settled.State.Objects[other]
		return other != key && t.isInput(other) && obj.GetDeletionTimestamp() == nil && state.Mentions(obj, key.Name)
	})
}

// swapped reports whether two inputs of one kind have each other's conditions.
func (t trial) swapped(differences []state.Difference) bool {
	got, want := t.Settled.State.Objects, t.goal.Baseline.Truth().Objects
	for _, a := range differences {
		for _, b := range differences {
			x, y := a.Object, b.Object
			if x != y && x.GroupKind() == y.GroupKind() && t.isInput(x) && t.isInput(y) &&
				object.Summary(got[x]) != object.Summary(want[x]) &&
				object.Summary(got[x]) == object.Summary(want[y]) && object.Summary(got[y]) == object.Summary(want[x]) {
				return true
			}
		}
	}
	return false
}

// baselineTookTheSameSteps reports whether the baseline is only another order of this run.
func (t trial) baselineTookTheSameSteps() bool {
	count := func(inputs []Input) map[Input]int {
		counts := map[Input]int{}
		for _, input := range inputs {
			counts[Input{Object: input.Object, Action: input.Action}]++
		}
		return counts
	}
	return maps.Equal(count(t.Inputs), count(t.goal.Baseline.Inputs))
}

func (t trial) changesAnInput() bool {
	return slices.ContainsFunc(t.Inputs, func(input Input) bool { return input.Action == Changed || input.Action == StatusChanged })
}

func isReason(d state.Difference) bool {
	return strings.HasPrefix(d.Field, "status.") && strings.HasSuffix(d.Field, ".reason")
}

func all(differences []state.Difference, match func(state.Difference) bool) bool {
	return !slices.ContainsFunc(differences, func(d state.Difference) bool { return !match(d) })
}
