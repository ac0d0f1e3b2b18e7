package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/convert"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	model "github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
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
	var scenarios []*model.Scenario
	for _, original := range given {
		own := convert.To[model.Scenario](*original)
		if own.Spec, err = s.complete(own.Spec); err != nil {
			return j, err
		}
		if err := own.Validate(nil); err != nil {
			return j, err
		}
		if slices.ContainsFunc(scenarios, func(other *model.Scenario) bool { return other.Metadata.Name == own.Metadata.Name }) {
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
	spec, err := s.complete(model.Spec{Workloads: model.Workloads(s.Workloads)})
	if err != nil {
		return job{}, err
	}
	exploration, err := plan.NewExploration(spec, convert.To[model.Objects](objects), nil, s.Seed)
	if err == nil {
		exploration, err = s.withEdits(exploration)
	}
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

// withEdits takes the values through JSON, which makes plain data of any Go type.
func (s Suite) withEdits(exploration *plan.Exploration) (*plan.Exploration, error) {
	var edits []model.Edit
	data, err := json.Marshal(s.Edits)
	if err == nil {
		err = json.Unmarshal(data, &edits)
	}
	if err != nil {
		return nil, fmt.Errorf("Suite.Edits: %w", err)
	}
	return exploration.WithEdits(edits)
}

// complete adds to a spec what the suite says. A CRD that the spec has itself is left as it is.
func (s Suite) complete(spec model.Spec) (model.Spec, error) {
	spec.Compare = spec.Compare.With(convert.To[model.Compare](scenario.Compare{Ignore: s.Ignore, Rules: s.Rules, Healthy: s.Healthy, Final: s.Final}))
	crds, err := scenariofile.LoadObjects(s.CRDs...)
	if err != nil {
		return spec, err
	}
	crds = slices.DeleteFunc(crds, func(crd model.Object) bool {
		return slices.ContainsFunc(spec.CRDs, func(own model.Object) bool { return own.Unstructured != nil && own.GetName() == crd.GetName() })
	})
	spec.CRDs = slices.Concat(crds, spec.CRDs)
	// A manager in a test has no container, but the install gives it its CRDs, objects and role.
	prepared, err := run.Prepare(&simulation.Launcher{}, spec, nil)
	return prepared.Spec, err
}
