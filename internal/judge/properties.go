package judge

import (
	"slices"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
)

// checks says what a run with these failures shows of each property.
func (t *judged) checks(failures []*Failure) (checks []result.Check) {
	for _, property := range result.Properties {
		check := result.Check{Property: property, Unchecked: t.whyUnchecked(property)}
		for _, f := range failures {
			switch {
			case !f.violates(property), f.Note && f.Rule == ruleTimer:
			case !f.Note:
				check.Violated, check.Unchecked = true, ""
			case !check.Violated:
				check.Unchecked = result.Noted
			}
		}
		checks = append(checks, check)
	}
	return checks
}

func (t *judged) whyUnchecked(property result.Property) result.Unchecked {
	compares := property == result.OrderIndependent || property == result.NoLeaks
	switch {
	case property == result.RoleSuffices && len(t.Users) == 0:
		return result.NoRole
	case property == result.HonestStatus && t.Outage == nil:
		return result.NoOutage
	case !t.Completed() || t.Relapsed:
		return result.BrokeOff
	case compares && t.goal.BaselineFailed:
		return result.BaselineFailed
	case compares && t.goal.Baseline == nil:
		return result.NoBaseline
	case property == result.RestartSafe && (t.Settled.At == t.End.At && t.Passage == nil || t.Late > 0):
		return result.NotRestarted
	}
	return ""
}

func (f *Failure) violates(property result.Property) bool {
	isLeak := func(g gap) bool { return g.direction == objectExtra || g.Field == state.Terminating }
	if isDishonest := f.names[0] == dishonest; isDishonest || property == result.HonestStatus {
		return isDishonest && property == result.HonestStatus
	}
	switch property {
	case result.RoleSuffices:
		return f.Class == result.Forbidden
	case result.WritesStop:
		return f.Class == result.HotLoop || f.Rule == ruleRefusedWrite
	case result.RestartSafe:
		return f.Class == result.LostTrigger || f.Class == result.Disruption || f.Trigger.family == byRestart
	case result.NoLeaks:
		return slices.ContainsFunc(f.gaps, isLeak)
	case result.OrderIndependent:
		return len(f.Compared) > 0
	}
	// A state that only a comparison shows to be wrong has converged, if to the wrong place.
	isStall := func(g gap) bool { return g.missed || g.stall != "" }
	isBroken := f.Class == result.Crash || f.Class == result.Violation && len(f.Compared) == 0 && f.Trigger.family != byRestart
	return f.IsStuck() || isBroken || slices.ContainsFunc(f.gaps, isStall)
}

// LostItsBaseline reports whether the run was to be compared with another, and could not be.
func (v Verdict) LostItsBaseline() bool {
	return slices.ContainsFunc(v.Checks, func(check result.Check) bool { return check.Unchecked == result.BaselineFailed })
}
