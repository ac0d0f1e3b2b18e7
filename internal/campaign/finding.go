package campaign

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// describe returns as much of a finding as one failure tells.
func (c *campaign) describe(v verdict) result.Finding {
	id, steps := identify(v.failure), plan.DescribeSpec(v.run.Spec)
	for i, step := range v.run.Spec.Steps {
		if step.Fault != nil && slices.Contains(v.seen.Unfired, *step.Fault) {
			steps[i] += " (never fired)"
		}
	}
	return result.Finding{
		ID: id, Class: v.failure.Class, Object: v.failure.Object.Path(), Message: v.failure.Tell(), Hint: v.failure.Hint,
		Replay: "replays/" + id + ".yaml", Scenario: v.run.Scenario, Steps: steps, Differences: v.failure.Differences,
	}
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// identify returns a readable ID that depends on the cause alone. Users store it, so how it is made must not change.
func identify(failure *judge.Failure) string {
	const maxSlug = 48
	words := strings.ToLower(string(failure.Class) + " " + strings.Join(failure.Cause, " "))
	slug := notInSlug.ReplaceAllString(words, "-")
	// A note that is accepted must not hide the finding that looks like it.
	if failure.Doubt != "" {
		words += " (note)"
	}
	sum := sha256.Sum256([]byte(words))
	return fmt.Sprintf("%s-%x", strings.Trim(slug[:min(len(slug), maxSlug)], "-"), sum[:2])
}

// replay returns the self-contained scenario that shows a failure again, and passes once it is mended.
func (c *campaign) replay(v verdict, finding result.Finding) *scenario.Scenario {
	spec := c.effective(v.run.Scenario, v.run.Spec)
	spec.CRDs = slices.Clone(spec.CRDs)
	for i, crd := range spec.CRDs {
		spec.CRDs[i].Unstructured = crd.DeepCopy()
		dropDescriptions(spec.CRDs[i].Object["spec"])
	}
	spec.Steps = slices.Clone(spec.Steps)
	for i, step := range spec.Steps {
		if step.Fault != nil {
			fault := *step.Fault
			fault.Optional = true
			spec.Steps[i].Fault = &fault
		}
	}
	// The class is known, so a replay need not watch its failure for long.
	spec.Horizon.Duration = spec.Within.Duration
	if v.seen.Late > 0 {
		spec.Horizon.Duration = c.horizon(v.run.Spec)
	}
	if spec.Baseline == nil || len(v.failure.Compared) == 0 {
		spec.Baseline, spec.Compare.Only, spec.Compare.HistoryDependent = nil, nil, true
	} else {
		// Whatever else differs may be by design, and must not fail the mended controller.
		spec.Compare.Only = nil
		for _, key := range v.failure.Compared {
			spec.Compare.Only = append(spec.Compare.Only, *plan.RefTo(key))
		}
	}
	description, _, _ := strings.Cut(v.failure.Message, "\n")
	return &scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind, Spec: spec,
		Metadata: scenario.Metadata{Name: finding.ID, Description: description},
	}
}

// dropDescriptions takes the prose out of a CRD's schema, where it is most of the bulk.
func dropDescriptions(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			dropDescriptions(item)
		}
	case map[string]any:
		// A property that is itself named description has a schema there, not a string.
		if _, isProse := node["description"].(string); isProse {
			delete(node, "description")
		}
		for name, member := range node {
			if _, isSchema := node["type"].(string); !isSchema || name != "default" && name != "enum" {
				dropDescriptions(member)
			}
		}
	}
}

// isClean reports whether a run converged by itself, and stayed so over a restart.
func isClean(seen *judge.Observation, noise state.Noise) bool {
	return isUsable(seen) && len(seen.End.Misses) == 0 &&
		len(noise.Ticking(seen.Ticking()...).Changes(seen.End.State, seen.Settled.State)) == 0
}
