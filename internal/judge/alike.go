package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Simpler returns the failure that a run with fewer steps or objects shows for the same cause, or nil.
// Where the trigger was only a guess, or a fault that it does without, that run may rightly blame another.
func (v Verdict) Simpler(f *Failure) *Failure {
	for _, other := range v.Failures {
		if part, _ := other.Split(f.ID()); part != nil {
			other = part
		}
		sameKeys := len(f.gaps) > 0 && slices.Equal(distinct(f.gaps, gap.key), distinct(other.gaps, gap.key))
		sameCause := f.names[0] == other.names[0] && (f.broad || sameKeys || len(f.gaps) == 0)
		needsNoFault := sameKeys && f.Trigger.family == byFault && other.Trigger.family != byFault
		isRetold := f.Trigger.guessed && (sameCause || sameKeys) || needsNoFault
		if f.hasClassOf(other) && (sameCause && f.Trigger.Text == other.Trigger.Text || isRetold) {
			return other
		}
	}
	return nil
}

// Again returns the failure by which a repeat of the same steps bears out f, or nil. Timing may
// change the details, and a controller that recovers by itself has been slow in all that was wrong.
func (v Verdict) Again(f *Failure) *Failure {
	for _, other := range v.Failures {
		if part, _ := other.Split(f.ID()); part != nil {
			return part
		}
	}
	for _, other := range v.Failures {
		recovers := other.Class == result.Slow && f.Class == result.Wedged && !other.Note
		if recovers || f.hasClassOf(other) && (f.Object.Kind == other.Object.Kind || other.Class == result.Slow) {
			return other
		}
	}
	return nil
}

// IsSurerThan reports whether the failure has other's ID, and a run that leaves no doubt of the trigger which other only guesses.
func (f *Failure) IsSurerThan(other *Failure) bool {
	return !f.Trigger.guessed && other.Trigger.guessed && f.ID() == other.ID()
}

func (f *Failure) hasClassOf(other *Failure) bool {
	return f.Note == other.Note && (f.Class == other.Class || f.IsStuck() && other.IsStuck())
}

// LeavesEndStateRight reports whether the failure is only a wait, or shows only once the controller is stopped or restarted and does no lasting harm.
func (f *Failure) LeavesEndStateRight() bool {
	return f.Note && f.Rule == ruleTimer || f.Trigger == onStop || f.Trigger == onRestart && (f.Class == result.Violation || f.Class == result.Disruption)
}
