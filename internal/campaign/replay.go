package campaign

import (
	"path/filepath"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

func (c *campaign) replayFile(w example, id string) ([]byte, error) {
	return c.Library.MarshalReplay(c.replay(w, id), filepath.Join(c.Out, "replays"), &c.secrets.Masker)
}

// replay returns the scenario that shows a failure again, and passes once it is fixed.
func (c *campaign) replay(w example, id string) *scenario.Scenario {
	spec := c.effective(w.run.Spec)
	spec.Steps = slices.Clone(spec.Steps)
	for i, step := range spec.Steps {
		if step.Fault != nil {
			fault := *step.Fault
			fault.Optional = true
			spec.Steps[i].Fault = &fault
		}
		if step.PodFault != nil && step.PodFault.Type == scenario.PodPending {
			fault := *step.PodFault
			fault.Optional = true
			spec.Steps[i].PodFault = &fault
		}
	}
	// The class is known, so a replay need not watch its failure past a deadline that was given.
	spec.Horizon.Duration = spec.Within.Duration
	if w.seen.Late > 0 {
		spec.Horizon.Duration = c.horizon(w.run.Spec)
	}
	if spec.Baseline == nil || len(w.failure.Compared) == 0 {
		spec.Baseline, spec.Compare.Only, spec.Compare.HistoryDependent = nil, nil, true
	} else {
		// Whatever else differs may be by design, and must not fail the fixed controller.
		spec.Compare.Only = nil
		for _, key := range w.failure.Compared {
			spec.Compare.Only = append(spec.Compare.Only, *plan.RefTo(key))
		}
	}
	spec.Compare.Ignore = slices.Concat(spec.Compare.Ignore, w.otherPlaces())
	spec.Expect = slices.DeleteFunc(slices.Clone(spec.Expect), w.isMissedForOtherCause)
	return &scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Spec: spec,
		Metadata: scenario.Metadata{Name: id, Description: w.failure.Title() + "."},
	}
}

// otherPlaces returns where the same run is wrong for other causes, which have replays of their own.
func (w example) otherPlaces() (ignored []scenario.Ignore) {
	own := w.failure.Places()
	for _, f := range slices.DeleteFunc(slices.Clone(w.Failures), func(f *judge.Failure) bool { return f.Note }) {
		for _, place := range f.Places() {
			overlaps := func(other state.Place) bool {
				return other.Alias == place.Alias && (other.Field == place.Field || other.Field == "" || place.Field == "")
			}
			if !slices.ContainsFunc(own, overlaps) {
				ignored = append(ignored, scenario.Ignore{Object: plan.RefTo(place.Alias), Field: place.Field})
			}
		}
	}
	return ignored
}

func (w example) isMissedForOtherCause(e scenario.Expectation) bool {
	misses := slices.DeleteFunc(slices.Concat(w.seen.End.Misses, w.seen.Settled.Misses), func(miss expect.Miss) bool {
		return miss.Expectation.Source != e.Source || miss.Expectation.String() != e.String()
	})
	isOwn := func(miss expect.Miss) bool { return w.failure.Misses(miss.Object, miss.Field) }
	return len(misses) > 0 && !slices.ContainsFunc(misses, isOwn) && w.failure.IsAboutState()
}
