package judge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// isStaleCopy reports whether a field holds what an input had before a step changed it, where it should hold the new value.
func (c comparison) isStaleCopy(d state.Difference) bool {
	return slices.ContainsFunc(c.Inputs, func(input trace.Input) bool { return c.isLeftBehind(d, input) })
}

func (c comparison) isLeftBehind(d state.Difference, input trace.Input) bool {
	return slices.ContainsFunc(input.Edits, func(edit object.Edit) bool { return edit.Old == d.Got && edit.New == d.Want }) && c.isInput(input.Object)
}

// isProse excludes a message that still quotes what an input had before a step changed it.
func (c comparison) isProse(d state.Difference) bool {
	quotesOld := func(edit object.Edit) bool {
		return edit.Old != "" && strings.ReplaceAll(d.Got, edit.Old, edit.New) == d.Want
	}
	return d.Evidence.Has(state.Message) && !c.isStaleCopy(d) &&
		(d.InConditions() || !slices.ContainsFunc(c.Inputs, func(input trace.Input) bool { return slices.ContainsFunc(input.Edits, quotesOld) }))
}

// isRevision excludes the version of a changed input that is kept to roll Pods, and has not followed it.
func (c comparison) isRevision(d state.Difference) bool {
	lagsBehind := func(input trace.Input) bool {
		want, got := c.want.Objects[input.Object], c.got.Objects[input.Object]
		return input.Action == trace.Changed && want != nil && got != nil && want.GetResourceVersion() == d.Want && got.GetResourceVersion() != d.Got &&
			input.Object.IsBuiltIn() && slices.ContainsFunc(input.Edits, func(edit object.Edit) bool { return strings.HasPrefix(edit.Field, "data.") })
	}
	return d.Evidence.Has(state.Revision) && !c.isStaleCopy(d) && (d.IsRecord() || !slices.ContainsFunc(c.Inputs, lagsBehind))
}

// isGeneration excludes a stale copy. Small numbers coincide easily, so a field that got its value only after the edit is taken for none.
func (c comparison) isGeneration(d state.Difference) bool {
	return d.Evidence.Has(state.Generation) && !slices.ContainsFunc(c.Inputs, func(input trace.Input) bool {
		return c.isLeftBehind(d, input) && !c.isWrittenSince(d, input.Step)
	})
}

// isWrittenSince reports whether an update gave a field its value in a step or after it.
func (c comparison) isWrittenSince(d state.Difference, step int) bool {
	return slices.ContainsFunc(c.Events, func(e trace.Event) bool {
		return e.Step >= step && e.Object == d.Object &&
			slices.ContainsFunc(e.Edits, func(edit object.Edit) bool { return edit.Field == d.Field && edit.New == d.Got })
	})
}

// isStampOfHistory holds a run to a timestamp outside a status only if it had the history that made it.
func (c comparison) isStampOfHistory(d state.Difference) bool {
	switch {
	case !d.Evidence.Has(state.Stamp):
		return false
	case c.withinRun:
		return d.IsRecord()
	case d.InStatus() || !c.sharesHistory():
		return true
	}
	baseline := c.goal.Baseline
	return hasPlace(c.goal.Noise.Compare(baseline.End.State, baseline.Settled.State), d.Place)
}

// sharesHistory reports whether the controller must have seen the same changes as in the baseline. A fault that
// spans two steps may hide the first.
func (c comparison) sharesHistory() bool {
	return c.once("history", func() bool {
		first := slices.IndexFunc(c.spec.Steps, scenario.Step.Disturbs) + 1
		spanned := map[int]bool{}
		for _, input := range c.stepInputs() {
			if input.Step > first {
				spanned[input.Step] = true
			}
		}
		return first > 0 && len(spanned) < 2 && c.baselineTookTheSameSteps()
	})
}

func (c comparison) isReasonAlone(d state.Difference) bool {
	condition, isReason := strings.CutSuffix(d.Field, ".reason")
	if !isReason || !d.InStatus() || c.withinRun && c.health().isUnhealthy(c.got.Objects[d.Object]) {
		return false
	}
	return !c.anyDifference(func(other state.Difference) bool {
		return other.Object == d.Object && other.Field == condition+".status"
	})
}

func (c comparison) isRecordOfThePast(d state.Difference) bool {
	if c.withinRun || !d.IsRecord() || c.isStaleCopy(d) || c.health().isUnhealthy(c.got.Objects[d.Object]) {
		return false
	}
	isCounter := isNumber(d.Want) && isNumber(d.Got)
	if !d.InStatus() {
		return d.Evidence.Has(state.Stamp) || isCounter && !c.isDisturbed()
	}
	// A condition such as Degraded=False is often written only once it has been true.
	cleared := slices.ContainsFunc(object.Conditions(c.want.Objects[d.Object]), func(has object.Condition) bool {
		return has.Status == "False" && !isBadNews(has) && strings.HasPrefix(d.Field, "status.conditions["+has.Type+"]")
	})
	return isCounter || d.Extra() || d.Missing() && (cleared || c.isUncountedWork(d))
}

// isUncountedWork reports whether a fault may have left a count of the controller's own writes at zero, which JSON omits.
func (c comparison) isUncountedWork(d state.Difference) bool {
	count, err := strconv.Atoi(d.Want)
	return err == nil && c.isDisturbed() && count <= len(c.goal.Baseline.Writes())
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func hasPlace(differences []state.Difference, place state.Place) bool {
	return slices.ContainsFunc(differences, func(d state.Difference) bool { return d.Place == place })
}
