package plan

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Stage is the runs that an exploration can plan at one point.
type Stage struct {
	// Bases are the runs from whose recordings faults are planned in turn.
	Bases, Others []Run
}

// Arrivals returns the runs that vary how the objects arrive, given a recording of the reference run.
func (e *Exploration) Arrivals(reference *trace.Recording, schedules int) Stage {
	return Stage{slices.Concat(e.Late(reference), e.Alternatives()), slices.Concat(e.Preexisting(), e.Orders(), e.Schedules(schedules), e.OtherControllers(), e.Upgrades())}
}

// Later returns the runs that need a recording of all that the controller does, however late.
func (e *Exploration) Later(reference *trace.Recording, within time.Duration) Stage {
	creation := Base{e.Reference(), reference}
	return Stage{e.Changes(reference), slices.Concat(
		e.PodFaults(reference), DuringRollout(creation), FailingPods(creation), e.MissingImages(reference), e.LateCRDs(reference, within),
		e.Rivals(reference), e.Neighbours(reference), e.StandInFaults(reference), e.OccupiedNamespaces(reference), LostLeader(creation))}
}

// Bases returns the bases that can be planned with no recording, to count what an exploration that stopped has left out.
func (e *Exploration) Bases() []Run {
	return slices.Concat(e.Late(&trace.Recording{}), e.Alternatives(), e.Changes(&trace.Recording{}))
}

var (
	// SweptFamilies strike the requests and watches of any base.
	SweptFamilies = []scenario.Sweep{scenario.SweepError, scenario.SweepKill, scenario.SweepHold}
	// UnseenFamilies hide a change from the controller.
	UnseenFamilies = []scenario.Sweep{scenario.SweepDown, scenario.SweepRelist}
)

// Families returns the families of faults that an exploration plans from a base.
func (r Run) Families(untapped bool) []scenario.Sweep {
	switch {
	case r.group == FamilyChanges && untapped:
		return []scenario.Sweep{scenario.SweepDown}
	case r.group == FamilyChanges:
		return slices.Concat(SweptFamilies, UnseenFamilies)
	case untapped:
		return nil
	}
	return slices.Clone(SweptFamilies)
}
