package judge

import (
	"slices"
	"strconv"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// isStaleCopy reports whether a field holds what an input had before a step changed it, where it should hold the new value.
func (c comparison) isStaleCopy(d state.Difference) bool {
	isCopied := func(edit object.Edit) bool { return edit.Old == d.Got && edit.New == d.Want }
	// Small numbers coincide easily, and a field that has moved is no copy from before.
	return (d.Course == 0 || d.Course == state.Stayed) &&
		slices.ContainsFunc(c.Inputs, func(input trace.Input) bool {
			return slices.ContainsFunc(input.Edits, isCopied) && c.isInput(input.Object)
		})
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

func (c comparison) isReasonAlone(d state.Difference) bool {
	condition, isReason := strings.CutSuffix(d.Field, ".reason")
	if !isReason || !d.InStatus() || c.withinRun && c.Health.isUnhealthy(c.got.Objects[d.Object]) {
		return false
	}
	return !c.anyDifference(func(other state.Difference) bool {
		return other.Object == d.Object && other.Field == condition+".status"
	})
}

func (c comparison) isRecordOfThePast(d state.Difference) bool {
	if c.isAddedByChange(d) {
		return true
	}
	if c.withinRun || !d.IsRecord() || c.isStaleCopy(d) || c.Health.isUnhealthy(c.got.Objects[d.Object]) {
		return false
	}
	if d.InConditions() && d.Extra() && c.isWorse() {
		return false // It tells of what another object is stuck in.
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

// isRenewedAuthority excludes one that only the first restart changes, which may have been stale.
func (c comparison) isRenewedAuthority(d state.Difference) bool {
	return d.Object.Group == admissionregistrationv1.GroupName && strings.HasSuffix(d.Field, ".clientConfig.caBundle") &&
		!d.Missing() && !d.Extra() && hasPlace(c.EveryRestart, d.Place)
}
