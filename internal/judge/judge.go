package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Verdict is what one run shows.
type Verdict struct {
	// Failures has one for each cause, notes included. A run with none has passed.
	Failures []*Failure
	// SetAside counts, by rule, what was kept from being a finding.
	SetAside map[string]int
	// Uncompared has the places whose values nothing was held to, each with the name of its rule or with [Ignored].
	Uncompared map[state.Place]string
	// Checks has one for each property.
	Checks []result.Check
	// NeedsSecondEdit says that an edit has stayed, which only a [Goal.SecondEdit] can tell from one that is left alone on purpose.
	NeedsSecondEdit bool
	// history are the differences that the rule of that name has set aside.
	history []state.Difference
}

// Ignored stands for the user's own ignore where a rule's name would.
const Ignored = "ignore"

// Case is all that the verdict on a run depends on. It can be saved as JSON, and then holds the values of Secrets.
type Case struct {
	Spec scenario.Spec
	Seen *Observation
	Goal Goal
}

// Fails reports whether any failure is more than a note.
func (v Verdict) Fails() bool {
	return slices.ContainsFunc(v.Failures, func(f *Failure) bool { return !f.Note })
}

// Judge returns the verdict on a run of the flat spec.
func Judge(spec scenario.Spec, seen *Observation, goal Goal) Verdict {
	if goal.Baseline != nil && seen.AtStep > 0 {
		goal.Baseline = nil
	} else if goal.Baseline != nil && startedWorse(spec, goal.Baseline, seen, goal) {
		goal.Baseline, goal.BaselineFailed = nil, true
	}
	t := newJudged(spec, seen, goal)
	v := &t.verdict
	v.Failures = slices.Concat(t.crashed(), t.breached(), t.looped(), t.checkRBAC(), t.undidOthersWork())
	if seen.NotRestarted {
		v.SetAside[RuleSteadyRestart]++
	}
	if !seen.brokeDown() {
		v.Failures = slices.Concat(v.Failures, t.endedWrong(v.SetAside), t.disrupted(v.SetAside))
	}
	// Each of these looks for what a right end state hides.
	for _, check := range []func() []*Failure{t.claimedReady, t.grew, t.didHarm, t.restartedOtherwise, t.wasRefused, t.delayed, t.leftOverdue, t.missedTrouble} {
		if !v.Fails() && seen.Completed() {
			v.Failures = append(v.Failures, check()...)
		}
	}
	for _, f := range v.Failures {
		if f.Note && (len(f.gaps) == 0 || f.Rule == ruleTimer) {
			v.SetAside[f.Rule]++
		}
	}
	for _, why := range v.Uncompared {
		if why == Ignored {
			v.SetAside[Ignored]++
		}
	}
	v.Checks = t.checks(v.Failures)
	return *v
}

// startedWorse reports whether a race spoilt the set-up of the baseline, and not that of the run.
func startedWorse(spec scenario.Spec, baseline, seen *Observation, goal Goal) bool {
	if goal.Start == nil || !slices.ContainsFunc(spec.Steps, scenario.Step.Disturbs) {
		return false
	}
	own := goal.wrongAtSetUpOf(spec, seen)
	lasting := goal.Noise.Diff(baseline.Truth(), seen.Settled.State)
	return slices.ContainsFunc(goal.wrongAtSetUpOf(spec, baseline), func(d state.Difference) bool {
		return !hasPlace(own, d.Place) && slices.ContainsFunc(lasting, func(l state.Difference) bool { return l.Place == d.Place && l.Want == d.Got })
	})
}

// endedWrong judges the states before and after the restart. Whatever the restart changed is one
// bug, told from the state in which the controller was stuck. What is still wrong after it is another.
func (t *judged) endedWrong(setAside map[string]int) []*Failure {
	if t.Relapsed {
		return t.byCause(gapsOfMisses(t.End), t.wedged("That was right for a while, and did not stay so."))
	}
	restart := t.overRestart(t.End.State, t.Settled.State)
	before := t.withBaseline(t.End.State).gaps(nil)
	if t.restartBrokeIt() {
		harm := ranked(slices.Concat(gapsOfMisses(t.Settled), restart.reversed().gaps(setAside)))
		return slices.Concat(t.brokenByRestart(harm), t.stillWrong(t.End, setAside))
	}

	changes := restart.gaps(setAside)
	for i, g := range changes {
		changes[i].compared = isAmong(before)(g)
	}
	after := t.withBaseline(t.Settled.State).gaps(nil)
	rewrites, changes := partition(changes, func(g gap) bool { return hasPlace(t.EveryRestart, g.Place) && !g.InStatus() })
	spoilt, changes := partition(changes, func(g gap) bool {
		return !g.compared && isAmong(after)(g) && len(before) == 0 && len(t.End.Misses) == 0
	})
	fixedMisses, _ := partition(gapsOfMisses(t.End), func(g gap) bool { return !isAmong(gapsOfMisses(t.Settled))(g) })
	harm, _ := partition(restart.reversed().gaps(nil), isAmong(spoilt))

	if len(t.End.Lapses) > len(t.Settled.Lapses) {
		changes = nil // They are the renewal, which makes new values.
	}
	return slices.Concat(
		t.wasStuck(merged(fixedMisses, changes)),
		t.stillWrong(t.Settled, setAside, slices.Concat(spoilt, rewrites)...),
		t.brokenByRestart(harm),
		apart(rewrites, byKind, t.rewritten))
}

// restartBrokeIt tells a restart that did harm from one that showed a failure which was due.
func (t *judged) restartBrokeIt() bool {
	if len(t.Settled.Misses) > len(t.End.Misses) {
		return len(t.End.Misses) == 0
	}
	return t.restartHarmed() && (t.goal.Baseline == nil || t.Health.IsWorse(t.Settled.State, t.goal.Baseline.Truth())) && !t.missedAnInput()
}

// missedAnInput reports whether the last step woke nothing, so that the restart was the first to act on it.
func (t *judged) missedAnInput() bool {
	inputs := t.stepInputs()
	if len(inputs) == 0 || t.goal.Baseline != nil && !t.baselineTookTheSameSteps() || len(t.spec.Expect) > 0 {
		return false
	}
	last := inputs[len(inputs)-1]
	return last.Action != trace.Created && !t.wroteSince(last.At)
}

// stillWrong returns the failures that no restart fixes.
func (t *judged) stillWrong(at Moment, setAside map[string]int, toldElsewhere ...gap) []*Failure {
	c, verdict := t.withBaseline(at.State), t.verdictOfRestarts()
	if len(c.differences) > 0 && len(at.Misses) == 0 && t.baselineTookTheSameSteps() && t.Health.IsWorse(c.want, c.got) {
		c, verdict = c.reversed(), notFixed+" That is after the baseline's steps; the steps below end well with the same inputs."
	}
	_, differences := partition(c.gaps(setAside), isAmong(toldElsewhere))
	return t.byCause(merged(gapsOfMisses(at), differences), t.wedged(verdict))
}

// merged adds to the misses the differences that they do not already tell of.
func merged(misses, differences []gap) []gap {
	_, others := partition(differences, isAmong(misses))
	return ranked(slices.Concat(misses, others))
}
