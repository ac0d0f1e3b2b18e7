package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/orders"
	"github.com/reconverge/reconverge/internal/plan"
)

// cause is the groups that turned out, once shrunk, to be one finding.
type cause struct {
	finding result.Finding
	best    verdict
	entries []*entry
	isNote  bool
}

func (c *campaign) report(mode string) *result.Report {
	report := &result.Report{
		APIVersion: result.APIVersion, Mode: mode, Subject: c.Launcher.Traits().Description,
		Seed: c.Seed, Shard: c.Shard, StartedAt: c.began.UTC(), Seconds: time.Since(c.began).Seconds(),
	}
	if c.Shard.Count > 1 {
		report.Plan = fmt.Sprintf("%x", c.digest.Sum(nil)[:8])
	}
	unused := maps.Clone(c.Accept)
	for _, cause := range c.causes() {
		finding := c.complete(cause)
		delete(unused, finding.ID)
		outcome, list := result.Failed, &report.Findings
		if reason := c.Accept[finding.ID]; reason != "" {
			outcome, list, finding.Reason = result.Passed, &report.Accepted, reason
		} else if cause.isNote {
			outcome, list = result.Passed, &report.Notes
		}
		*list = append(*list, finding)
		for _, e := range cause.entries {
			e.outcome.Outcome, e.outcome.Finding = outcome, finding.ID
		}
	}
	for _, e := range c.planned {
		if e.outcome.Outcome == result.Skipped {
			report.LeftOut = append(report.LeftOut, e.described())
		} else {
			report.Runs = append(report.Runs, e.described())
		}
	}
	report.Warnings = c.warnings
	if len(unused) > 0 && c.Shard.Count < 2 && c.Budget == 0 && mode == plan.ExploreName {
		report.Warnings = append(report.Warnings, "These accepted findings did not occur: "+strings.Join(slices.Sorted(maps.Keys(unused)), ", ")+".")
	}
	report.Summarize()
	c.measureCoverage(report)
	return report
}

func (e *entry) described() result.Run {
	run := e.outcome
	run.ID, run.Scenario, run.Order, run.Family, run.Fault = e.ID, e.Scenario, e.Order, e.Family, e.Fault
	run.Steps = plan.DescribeSpec(e.Spec)
	return run
}

// causes merges the groups by ID, and puts first those that need least to happen.
func (c *campaign) causes() []*cause {
	slices.SortStableFunc(c.groups, func(a, b *group) int {
		return cmp.Or(
			cmp.Compare(len(a.doubt()), len(b.doubt())),
			cmp.Compare(len(a.best.seen.Fired), len(b.best.seen.Fired)),
			cmp.Compare(len(a.best.run.Spec.Steps), len(b.best.run.Spec.Steps)),
			cmp.Compare(a.signature, b.signature))
	})
	var causes []*cause
	byID, byGroup := map[string]*cause{}, map[*group]*cause{}
	for _, g := range c.groups {
		finding := c.describe(g.best)
		if byID[finding.ID] == nil {
			finding.Reason, finding.Recurred, finding.Attempts = g.doubt(), g.recurred, g.attempts
			byID[finding.ID] = &cause{finding: finding, best: g.best, isNote: finding.Reason != ""}
			causes = append(causes, byID[finding.ID])
		}
		byGroup[g] = byID[finding.ID]
	}
	for _, e := range c.planned {
		if e.group != nil {
			byGroup[e.group].entries = append(byGroup[e.group].entries, e)
		}
	}
	return causes
}

// complete adds to a finding what only the whole campaign can tell.
func (c *campaign) complete(cause *cause) result.Finding {
	finding := cause.finding
	for _, e := range cause.entries {
		finding.Runs = append(finding.Runs, e.ID)
	}
	sentences := []string{c.extent(cause)}
	if finding.Attempts > 0 {
		sentences = append(sentences, fmt.Sprintf("It recurred in %d of %s.", finding.Recurred, spelling.Count(finding.Attempts, "repeat")))
	}
	finding.Message = cause.best.failure.Tell(sentences...)
	finding.Failing, finding.Passing = cause.best.seen.Events, c.scenarios[finding.Scenario].passing
	if baseline := cause.best.goal.Baseline; baseline != nil && isClean(baseline, cause.best.goal.Noise) {
		finding.Passing = baseline.Events
	}
	finding.Failing, finding.Passing = fromFirstStart(finding.Failing), fromFirstStart(finding.Passing)
	var err error
	if finding.ReplayFile, err = c.replay(cause.best, finding).Marshal(); err != nil {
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
		if e.Scenario != cause.finding.Scenario || e.Leaves == nil || e.outcome.Outcome == result.Skipped {
			continue
		}
		total++
		order := orders.Order{Steps: e.Spec.Steps, Leaves: e.Leaves}
		if slices.Contains(cause.entries, e) {
			failing = append(failing, order)
		} else if e.group == nil && e.outcome.Outcome == result.Passed {
			passing = append(passing, order)
		}
	}
	if total < 2 || len(failing) == 0 {
		return "Seen in " + spelling.Count(len(cause.entries), "run") + "."
	}
	text := fmt.Sprintf("Fails in %d of %d orders", len(failing), total)
	name := func(step scenario.Step) string { return strings.TrimPrefix(step.String(), "apply ") }
	if rule := orders.Explain(failing, passing, name); rule != "" && len(passing) > 0 {
		text += ": " + rule
	}
	return text + "."
}
