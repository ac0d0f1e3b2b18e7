package harness

import (
	"context"
	"errors"
	"slices"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/subject/simulation"
)

// job is a run or an exploration whose input has been checked.
type job struct {
	needsRealTime bool
	// inputs are the user's files, which the reports must not overwrite.
	inputs []string
	carry  func(context.Context, campaign.Options) (*result.Report, error)
}

func (s Suite) running(given []*scenario.Scenario) (j job, err error) {
	if len(given) == 0 || slices.Contains(given, nil) {
		return j, errors.New("there is no scenario to run")
	}
	var scenarios []*scenario.Scenario
	for _, original := range given {
		own := *original
		if own.Spec, err = s.complete(own.Spec); err != nil {
			return j, err
		}
		if err := own.Validate(); err != nil {
			return j, err
		}
		if slices.ContainsFunc(scenarios, func(other *scenario.Scenario) bool { return other.Metadata.Name == own.Metadata.Name }) {
			return j, own.Source.Errorf("two scenarios are named %s", own.Metadata.Name)
		}
		scenarios, j.inputs = append(scenarios, &own), append(j.inputs, own.Source.File)
		j.needsRealTime = j.needsRealTime || simulation.NeedsRealTime(own.Spec)
	}
	j.carry = func(ctx context.Context, options campaign.Options) (*result.Report, error) {
		return campaign.Run(ctx, scenarios, options)
	}
	return j, nil
}

func (s Suite) exploring(objects scenario.Objects) (job, error) {
	spec, err := s.complete(scenario.Spec{Workloads: scenario.WorkloadsReady})
	if err != nil {
		return job{}, err
	}
	exploration, err := plan.NewExploration(spec, objects, nil, s.Seed)
	if err != nil {
		return job{}, err
	}
	return job{
		needsRealTime: simulation.NeedsRealTime(exploration.Reference().Spec),
		carry: func(ctx context.Context, options campaign.Options) (*result.Report, error) {
			return campaign.Explore(ctx, exploration, options)
		},
	}, nil
}

// complete adds to a spec what the suite says. A CRD that the spec has itself is left as it is.
func (s Suite) complete(spec scenario.Spec) (scenario.Spec, error) {
	settings := project.Config{Ignore: s.Ignore, Rules: s.Rules, Healthy: s.Healthy, Final: s.Final}
	spec.Compare = settings.Extend(spec.Compare)
	if len(s.CRDs) == 0 {
		return spec, nil
	}
	crds, err := scenario.LoadObjects(s.CRDs...)
	crds = slices.DeleteFunc(crds, func(crd scenario.Object) bool {
		return slices.ContainsFunc(spec.CRDs, func(own scenario.Object) bool { return own.Unstructured != nil && own.GetName() == crd.GetName() })
	})
	spec.CRDs = slices.Concat(crds, spec.CRDs)
	return spec, err
}
