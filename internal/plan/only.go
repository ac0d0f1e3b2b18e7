package plan

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Families are those of an exploration's runs.
var Families = []string{
	FamilyOrders, FamilyChanges, FamilyEdits, FamilyRivals, FamilyNeighbours, FamilyBadDays, FamilyUpgrades, FamilyPods, FamilyControllers, FamilyTime, FamilySoak,
	string(scenario.SweepDown), string(scenario.SweepRelist), string(scenario.SweepError), string(scenario.SweepKill), string(scenario.SweepHold), string(scenario.SweepRestart),
}

// Matches reports whether a pattern, in which * stands for any characters, is the run's ID or its family.
func (r Run) Matches(pattern string) bool {
	return object.Glob(pattern, r.ID) || object.Glob(pattern, r.CoverageFamily())
}

// StandsFor reports whether the run stands for a sample's edits, of which one may match a pattern.
func (r Run) StandsFor(pattern string) bool {
	sample, isEdits := strings.CutSuffix(r.ID, ": "+allEdits)
	start, _, isOpen := strings.Cut(pattern, "*")
	mayMatch := strings.HasPrefix(start, sample+": ") || isOpen && strings.HasPrefix(sample+": ", start)
	return isEdits && r.group == FamilyEdits && mayMatch
}

// MayLeadTo reports whether a run that is derived from this one may match a pattern.
// Each fault goes to the first base that shows it, so only a whole ID, which names that base, can do without the others.
func (r Run) MayLeadTo(pattern string) bool {
	if SequenceOf(pattern) > 0 {
		pattern = FamilySoak
	}
	switch pattern {
	case FamilySoak:
		return r.group == FamilyChanges
	case FamilyOrders, FamilyChanges, FamilyNeighbours:
		return false
	case FamilyEdits:
		return r.hasVariants() || r.group == FamilyEdits
	case FamilyTime:
		return r.group == FamilyTime || r.setsTimer()
	case FamilyRivals, FamilyUpgrades:
		return r.group != ""
	}
	return !IsID(pattern) || strings.HasPrefix(pattern, r.ID+"/") || strings.HasPrefix(pattern, r.ID+takenBack)
}

// IsID reports whether a pattern can match only one run.
func IsID(pattern string) bool {
	return !strings.Contains(pattern, "*") && !slices.Contains(Families, pattern)
}
