package campaign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/orders"
)

// describe returns as much of a finding as one failure tells.
func describe(id string, w example) result.Finding {
	f, steps := w.failure, plan.DescribeSpec(w.run.Spec)
	for i, step := range w.run.Spec.Steps {
		if step.Fault != nil && slices.Contains(w.seen.Unfired, *step.Fault) {
			steps[i] += " (never fired)"
		}
	}
	finding := result.Finding{
		ID: id, Class: f.Class, Object: f.Object.Path(), Title: f.Title(), Triggers: []string{f.Trigger.Text}, Message: f.Tell(), Hint: f.Hint,
		Replay: "replays/" + id + ".yaml", Scenario: w.run.Scenario, Steps: steps, Differences: f.Differences,
	}
	for _, obj := range w.run.Spec.Given {
		finding.Given = append(finding.Given, object.KeyOf(obj.Unstructured).String())
	}
	return finding
}

// findingOf adds what only the whole campaign can tell.
func (c *campaign) findingOf(cause *cause) result.Finding {
	best, finding := cause.best, describe(cause.id, cause.best)
	finding.Triggers, finding.Kin, finding.Rule, finding.Reason = cause.triggers, cause.kin, cause.rule, cause.noteReason
	finding.Roots, finding.Parts = cause.roots, cause.parts
	finding.Recurred, finding.Attempts = cause.recurred, cause.attempts
	for _, e := range c.planned {
		if cause.entries[e] {
			finding.Runs = append(finding.Runs, e.ID)
		}
	}
	sentences := []string{cause.recovery}
	for _, part := range cause.parts {
		sentences = append(sentences, "The same flaw shows as "+part.Title+".")
	}
	sentences = append(sentences, c.extent(cause))
	if finding.Attempts > 0 {
		sentences = append(sentences, fmt.Sprintf("It recurred in %d of %s.", finding.Recurred, spelling.Count(finding.Attempts, "repeat")))
	} else if !best.failure.Note && len(cause.entries) < 2 {
		doubt := "It could not be repeated before the end."
		if best.failure.Proven {
			doubt = "It was not repeated, so its replay may pass."
		}
		sentences = append(sentences, doubt)
	}
	finding.Message = best.failure.Tell(sentences...)
	finding.Failing, finding.Passing = best.seen.Events, c.scenarios[finding.Scenario].passing
	if isClean(best.goal.Baseline, best.goal.Noise) {
		finding.Passing = best.goal.Baseline.Events
	} else if best.seen.Passage != nil {
		finding.Passing = nil // No days pass in it.
	}
	finding.Failing, finding.Passing = fromFirstStart(finding.Failing), fromFirstStart(finding.Passing)
	finding.Log, finding.State = "findings/"+finding.ID+"/log.txt", "findings/"+finding.ID+"/state.yaml"
	finding.StateFile = c.secrets.stateFile(best.seen)
	var err error
	if finding.ReplayFile, err = c.replayFile(best, finding.ID); err != nil {
		c.warnings = append(c.warnings, fmt.Sprintf("The replay file of %s could not be written: %v", finding.ID, err))
	}
	return finding
}

// fromFirstStart drops the placing of the given objects, which would only crowd a timeline.
func fromFirstStart(events []trace.Event) []trace.Event {
	return events[max(0, slices.IndexFunc(events, func(e trace.Event) bool { return e.Type == trace.Lifecycle })):]
}

// extent says how widely a finding showed and, among a scenario's orders, when.
func (c *campaign) extent(cause *cause) string {
	var failing, passing []orders.Order
	total := 0
	for _, e := range c.planned {
		if e.Scenario != cause.best.run.Scenario || e.Leaves == nil || e.outcome.Outcome == result.Skipped {
			continue
		}
		total++
		order := orders.Order{Steps: e.Unfolded().Spec.Steps, Leaves: e.Leaves}
		if cause.entries[e] {
			failing = append(failing, order)
		} else if !e.failed && e.outcome.Outcome == result.Passed {
			passing = append(passing, order)
		}
	}
	switch {
	case len(cause.entries) == 0:
		return "Seen in a baseline or a repeat."
	case total < 2 || len(failing) == 0:
		return "Seen in " + spelling.Count(len(cause.entries), "run") + "."
	}
	text := fmt.Sprintf("Fails in %d of %d orders", len(failing), total)
	name := func(step scenario.Step) string { return strings.TrimPrefix(step.String(), "apply ") }
	if rule := orders.Explain(failing, passing, name); rule != "" && len(passing) > 0 {
		text += ": " + rule
	}
	return text + "."
}
