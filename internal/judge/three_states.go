package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// This file tells what records the past from what is stale, by the states before a change, after it, and of the baseline.

// isHistory covers what has moved with a change to where no fresh create would put it, and holds nothing old.
func (c comparison) isHistory(d state.Difference) bool {
	switch {
	case d.Evidence.Has(state.Stamp):
		return c.isStampOfHistory(d)
	case d.Evidence.Has(state.Generation):
		return !c.isStaleCopy(d)
	case d.Field == state.Name:
		return true
	case d.Course != state.Counted && d.Course != state.Rehashed, c.isWorse():
		return false
	}
	// The same steps call for the same hash.
	return d.Course == state.Counted || !c.tookTheSameSteps() && !c.showsOldValue(d)
}

func (c comparison) isWorse() bool {
	return c.once("worse", func() bool { return c.Health.IsWorse(c.got, c.want) })
}

func (c comparison) tookTheSameSteps() bool { return c.once("same steps", c.baselineTookTheSameSteps) }

// isInDoubt is true of a hash in what others consume. It may be one of a generation, or of values that should be gone.
func isInDoubt(d state.Difference) bool {
	return d.Course == state.Rehashed && d.Field != state.Name && !d.IsRecord()
}

// NeedsDetour reports whether the verdict has set aside what only a [Goal.Detour] can tell from a stale value.
func (v Verdict) NeedsDetour() bool { return slices.ContainsFunc(v.history, isInDoubt) }

// showsOldValue reports whether the same change, made from other old values, leaves a place otherwise.
func (c comparison) showsOldValue(d state.Difference) bool {
	detour := c.goal.Detour
	if detour == nil || !isInDoubt(d) || len(detour.Earlier) == 0 {
		return false
	}
	// Old values that the controller does not take make for another history.
	if c.Health.IsWorse(detour.Earlier[len(detour.Earlier)-1], c.Earlier[len(c.Earlier)-1]) {
		return false
	}
	return slices.ContainsFunc(c.goal.Noise.Diff(detour.Truth(), c.got), func(other state.Difference) bool {
		return other.Object == d.Object && other.Field == d.Field
	})
}

// isAddedByChange covers what a change of an input has brought, in a controller that is as well as a fresh one.
// A spec says which objects there are to be, so one more of those is not covered.
func (c comparison) isAddedByChange(d state.Difference) bool {
	if d.Course != state.Appeared || d.InConditions() || !c.hasOtherHistory() || d.Field == "" && len(c.specEdits()) > 0 {
		return false
	}
	return c.changedAnInput() && !c.isWorse() && !c.turnedBad() && !c.isOpenlyRefused(d)
}

// LeftToHistory returns the places at which a run of the same steps with a fault may rightly end otherwise: those at
// which a note has kept something old. What a change has set going is due under a fault too, but for records,
// and unless a fault can hide one of several changes.
func (v Verdict) LeftToHistory(hasSeveralChanges bool) (places []state.Place) {
	for _, f := range v.Failures {
		for _, g := range f.gaps {
			if g.compared && (g.Course != state.Appeared || g.IsRecord() || hasSeveralChanges) {
				places = append(places, g.Place)
			}
		}
	}
	for _, d := range v.history {
		switch {
		case !hasSeveralChanges || d.Course != state.Counted && d.Course != state.Rehashed:
		case d.Field == state.Name:
			places = append(places, state.Place{Alias: d.Alias}, state.Place{Alias: d.Object})
		default:
			places = append(places, d.Place)
		}
	}
	return places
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
