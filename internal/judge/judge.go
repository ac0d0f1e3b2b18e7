package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

// Failure is a run's verdict when it did not pass.
type Failure struct {
	Class  result.Class
	Object object.Key
	// Cause is the same for failures that have one cause, in any run and any invocation.
	Cause         []string
	Message, Hint string
	// Output is what a subject that crashed printed last.
	Output string
	// Doubt says why the failure may be by design. A doubtful failure is only a note.
	Doubt       string
	Differences []result.Difference
	// Compared are the objects that differ from the baseline's. A failure with none stands without a baseline.
	Compared []object.Key
	// Proven says that one sighting is proof enough.
	Proven bool
}

// Signature is equal for failures that make one finding. Slow and lost-trigger
// share theirs, because only a longer look tells them apart.
func (f *Failure) Signature() string {
	class := f.Class
	if f.IsStuck() {
		class = result.LostTrigger
	}
	return fmt.Sprintf("%s %q %t", class, f.Cause, f.Doubt != "")
}

// Tell returns the message, then more sentences, then any output.
func (f *Failure) Tell(more ...string) string {
	text := sentences(append([]string{f.Message}, more...)...)
	if f.Output != "" {
		text += " Its last output:\n" + f.Output
	}
	return text
}

// IsStuck reports whether the subject can reach the right state, and did not in time.
func (f *Failure) IsStuck() bool { return f.Class == result.LostTrigger || f.Class == result.Slow }

// trial is one run before the judge.
type trial struct {
	*Observation
	spec scenario.Spec
	goal Goal
	mask *strings.Replacer
}

// Judge returns the failure that a run of the flat spec shows, or nil if it passed.
func Judge(spec scenario.Spec, seen *Observation, goal Goal) *Failure {
	goal.Noise = goal.Noise.Ticking(seen.Ticking()...)
	secrets := []redact.Values{seen.Secrets}
	if goal.Baseline != nil {
		secrets = append(secrets, goal.Baseline.Secrets)
	}
	t := trial{seen, spec, goal, redact.Replacer(secrets...)}
	for _, check := range []func() *Failure{
		t.crashed, t.breached, t.looped, t.missedExpectations, t.partedFromBaseline, t.changedOnRestart, t.didHarm,
	} {
		if failure := check(); failure != nil {
			return failure
		}
	}
	return nil
}

func (t trial) missedExpectations() *Failure {
	switch {
	case len(t.End.Misses) == 0:
		return nil
	case t.Relapsed:
		return t.wedged(t.gapsOfMisses(t.End), "That was right for a while, and did not stay so.")
	case len(t.Settled.Misses) == 0:
		return t.stuck(t.gapsOfMisses(t.End))
	}
	return t.wedged(t.gapsOfMisses(t.Settled), notMended)
}

const notMended = "A restart does not mend it."

func (t trial) partedFromBaseline() *Failure {
	before := t.goal.Differences(t.End.State)
	if len(before) == 0 {
		return nil
	}
	after := t.goal.Differences(t.Settled.State)
	mended := slices.DeleteFunc(before, func(d state.Difference) bool { return hasPlace(after, d.Place) })
	var failure *Failure
	doubt := t.doubtAboutEndState(after)
	if len(mended) > 0 && (len(after) == 0 || doubt != "") {
		failure = t.stuck(t.gapsOfDifferences(mended, t.End.State, t.goal.Baseline.Truth()))
		failure.Doubt, failure.Compared = t.doubtAboutRestart(mended), aliases(mended)
		return failure
	}
	failure = t.wedged(t.gapsOfDifferences(after, t.Settled.State, t.goal.Baseline.Truth()), notMended)
	failure.Message += " " + t.describeBaseline()
	if truth := t.goal.Baseline.Truth(); t.baselineTookTheSameSteps() && len(Unready(truth)) > len(Unready(t.Settled.State)) {
		// It is the baseline that went wrong, so tell it from there.
		failure = t.wedged(t.gapsOfDifferences(t.goal.Noise.Diff(t.Settled.State, truth), truth, t.Settled.State), notMended)
		failure.Message += " That is after the baseline's steps; the steps below end well with the same inputs."
	}
	failure.Doubt, failure.Compared = doubt, aliases(after)
	return failure
}

func (t trial) changedOnRestart() *Failure {
	if len(t.Settled.Misses) > 0 {
		return t.wedged(t.gapsOfMisses(t.Settled), "It was right until the subject was restarted.")
	}
	// The state after the restart is the wanted one, so that the gaps read as for any stuck run.
	changes := t.goal.Noise.Changes(t.Settled.State, t.End.State)
	if len(changes) == 0 {
		return nil
	}
	if t.restartHarmed() {
		harm := t.goal.Noise.Changes(t.End.State, t.Settled.State)
		return t.wedged(t.gapsOfDifferences(harm, t.Settled.State, t.End.State), "It was right until the subject was restarted.")
	}
	once := slices.DeleteFunc(slices.Clone(changes), func(d state.Difference) bool { return hasPlace(t.EveryRestart, d.Place) })
	if len(once) == 0 {
		return t.rewritten(t.gapsOfDifferences(changes, t.End.State, t.Settled.State))
	}
	failure := t.stuck(t.gapsOfDifferences(once, t.End.State, t.Settled.State))
	failure.Doubt = t.doubtAboutRestart(once)
	return failure
}

func hasPlace(differences []state.Difference, place state.Place) bool {
	return slices.ContainsFunc(differences, func(d state.Difference) bool { return d.Place == place })
}

func aliases(differences []state.Difference) []object.Key {
	var keys []object.Key
	for _, d := range differences {
		keys = append(keys, d.Alias)
	}
	return slices.Compact(keys)
}
