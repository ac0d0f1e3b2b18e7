package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

// reviewReference returns the observation to explore from: nil if the reference run has a finding
// that leaves nothing to explore, and an error if it cannot be judged.
func (c *campaign) reviewReference(ctx context.Context, reference plan.Run, seen *judge.Observation) (_ *judge.Observation, err error) {
	if seen.Completed() && !seen.Wrote() {
		// It may only be slow to begin.
		if seen, err = c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), patiently); err != nil {
			return nil, err
		}
	}
	switch {
	case !seen.Completed():
		c.warn("Nothing more was explored, because the manifests fail in their given order. Fix that first.")
		return nil, nil
	case !seen.Wrote():
		return nil, errors.New(explainSilence(seen))
	}
	return seen, nil
}

// baseOf returns a run with what it showed, if it converges without a fault and so is worth trying with one.
func (c *campaign) baseOf(ctx context.Context, run plan.Run) plan.Base {
	base := plan.Base{Run: run}
	seen, _ := c.observed(ctx, base.Scenario, plan.Plain(base.Spec), once)
	goal, _ := c.goal(ctx, base.Run, once)
	if seen == nil {
		return base
	}
	switch failure := judge.Judge(base.Spec, seen, goal); {
	case failure == nil:
		base.Seen = seen
	case failure.Doubt != "" && isClean(seen, goal.Noise):
		// Its end state depends on history, so a subject that misses part of that may rightly end elsewhere.
		base.Seen, base.Spec.Compare.HistoryDependent = seen, true
	}
	return base
}

// explainSilence says why a subject may have written nothing.
func explainSilence(seen *judge.Observation) string {
	var watched, refused []string
	overlap := false
	for _, e := range seen.Events {
		switch {
		case e.Verb == "watch":
			watched = append(watched, e.Object.Kind)
			overlap = overlap || slices.ContainsFunc(seen.Inputs, func(input judge.Input) bool { return input.Object.Kind == e.Object.Kind })
		case e.IsWrite():
			refused = append(refused, fmt.Sprintf("%d on %s %s", e.Code, e.Verb, e.Object))
		}
	}
	slices.Sort(watched)
	kinds := strings.Join(slices.Compact(watched), ", ")
	why := "It watches " + kinds + ". It may be limited to another namespace, wait for a label, a class or a CRD, or fail before its first write."
	switch {
	case seen.Untapped:
		why = "With no tap it cannot be seen what it watches, or whether the server refuses its requests."
	case len(refused) > 0:
		why = "The server refused its writes, as with " + refused[0] + "."
	case len(watched) == 0:
		why = "It watches nothing: it may be waiting for a CRD that is not installed, or have no controller set up."
	case !overlap:
		why = "It watches " + kinds + ", and the manifests hold none of those."
	}
	var output []string
	for _, e := range seen.Events {
		if e.Type == trace.Output && e.At <= seen.End.At {
			output = append(output, e.Text)
		}
	}
	const lastLines = 5
	if len(output) > 0 {
		why += " Its last output:\n" + strings.Join(output[max(0, len(output)-lastLines):], "\n")
	}
	return "the subject wrote nothing at all, so there is nothing to judge. " + why
}

func (c *campaign) describeReference(ctx context.Context, reference plan.Run) {
	seen, _ := c.observed(ctx, reference.Scenario, plan.Plain(reference.Spec), once)
	if !isUsable(seen) {
		return
	}
	end := seen.Truth()
	for _, key := range judge.Unready(end) {
		c.warn(fmt.Sprintf("%s never becomes Ready in the reference run: it is %s. What the controller does beyond that point was not explored; add what it waits for to the manifests.",
			key, redact.Replacer(seen.Secrets).Replace(object.Summary(end.Objects[key]))))
	}
}
