package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
)

// comparison is two states of which want is held to be right, and all places at which they part.
type comparison struct {
	*judged
	got, want state.State
	// withinRun says that the states are those before and after a restart, and not of two runs.
	withinRun   bool
	differences []state.Difference
	// known keeps the answers that are the same for every difference.
	known map[string]bool
}

func (t *judged) compare(got, want state.State, withinRun bool, differences []state.Difference) comparison {
	differences = slices.DeleteFunc(differences, func(d state.Difference) bool {
		if d.Evidence.Has(state.Ignored) {
			t.verdict.Uncompared[d.Place] = Ignored
		}
		return d.Evidence.Has(state.Ignored)
	})
	return comparison{t, got, want, withinRun, differences, map[string]bool{}}
}

func (t *judged) withBaseline(got state.State) comparison {
	if t.goal.Baseline == nil {
		return comparison{}
	}
	want := t.goal.Baseline.Truth()
	pairsRevisions := t.rule(ruleHistory).effect == ignored && !t.Health.IsWorse(got, want)
	differences := t.goal.Noise.CompareAfter(t.Earlier, want, got, pairsRevisions)
	differences = slices.DeleteFunc(differences, func(d state.Difference) bool { return !t.goal.covers(d.Object) && !t.goal.covers(d.Alias) })
	return t.compare(got, want, false, differences)
}

// overRestart takes the state after the restart for the right one.
func (t *judged) overRestart(before, after state.State) comparison {
	return t.compare(before, after, true, t.goal.Noise.CompareMoments(after, before))
}

// reversed tells the same differences from the other side.
func (c comparison) reversed() comparison {
	c.got, c.want, c.differences, c.known = c.want, c.got, slices.Clone(c.differences), map[string]bool{}
	for i, d := range c.differences {
		c.differences[i].Got, c.differences[i].Want = d.Want, d.Got
		if d.Field != state.Name {
			c.differences[i].Course = 0
		}
	}
	return c
}

func (c comparison) ruleFor(d state.Difference) ruling {
	for _, rule := range rules {
		if ruled := rule.under(c.spec.Compare); ruled.name != "" && rule.covers != nil && rule.covers(c, d) {
			return ruled
		}
	}
	return ruling{}
}

// gaps returns the differences that no rule ignores, the most telling first, and counts those that a rule sets aside.
func (c comparison) gaps(setAside map[string]int) []gap {
	var gaps []gap
	for _, d := range c.differences {
		ruled := c.ruleFor(d)
		if !ruled.fails() && setAside != nil {
			setAside[ruled.name]++
			c.noteSetAside(d, ruled)
		}
		if ruled.effect != ignored {
			gaps = append(gaps, c.gapOf(d, ruled))
		}
	}
	return ranked(gaps)
}

func (c comparison) noteSetAside(d state.Difference, ruled ruling) {
	switch ruled.name {
	case ruleRandom, ruleHeartbeat:
		c.verdict.Uncompared[d.Place] = ruled.name
	case ruleHistory:
		c.verdict.history = append(c.verdict.history, d)
	case ruleEditKept:
		c.verdict.NeedsSecondEdit = c.verdict.NeedsSecondEdit || c.isOrderedSize(d)
	}
}

func (c comparison) once(question string, answer func() bool) bool {
	known, asked := c.known[question]
	if !asked {
		known = answer()
		c.known[question] = known
	}
	return known
}

func (c comparison) anyDifference(match func(state.Difference) bool) bool {
	return slices.ContainsFunc(c.differences, match)
}
