package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

func (c *campaign) report(mode string, interrupted bool) *result.Report {
	report := &result.Report{
		APIVersion: result.APIVersion, Mode: mode, Subject: c.Launcher.Traits().Description, Reference: c.reference,
		Seed: c.Seed, Shard: c.Shard, StartedAt: c.began.UTC(), Seconds: time.Since(c.began).Seconds(), Interrupted: interrupted,
	}
	if c.Shard.Count > 1 {
		report.Plan = fmt.Sprintf("%x", c.digest.Sum(nil)[:8])
	}
	c.describeClock(report)
	causes := c.causes()
	unused := c.listFindings(report, causes)
	if len(report.Findings) == 0 && c.stoppedAtReference {
		c.withdrawPass()
	}
	c.planned = slices.DeleteFunc(c.planned, c.servedOnlyThePlan)
	for _, e := range c.planned {
		if e.outcome.Outcome == result.Skipped {
			report.LeftOut = append(report.LeftOut, e.described())
		} else {
			report.Runs = append(report.Runs, e.described())
		}
	}
	report.Warnings, report.SetAside = c.warnings, c.countSetAside(causes)
	report.Properties, report.Uncompared = c.countProperties(causes), c.listUncompared()
	c.untested.addTo(report)
	report.Edits = slices.SortedFunc(slices.Values(c.edited), func(a, b result.Edited) int { return strings.Compare(a.Object, b.Object) })
	report.Summarize()
	c.measureCoverage(report)
	c.measureFirstRound(report)
	isComplete := mode == plan.ExploreName && !interrupted && c.Only == nil && report.TotalCoverage().Percent() == 100
	switch {
	case len(unused) == 0 || !isComplete:
	case c.Shard.Count > 1:
		report.UnusedAccepts = unused
	default:
		report.Warnings = append(report.Warnings, "These accepted findings did not occur: "+strings.Join(unused, ", ")+".")
	}
	return report
}

// servedOnlyThePlan is true of a reference run that nobody asked for, and that has nothing to tell.
func (c *campaign) servedOnlyThePlan(e *entry) bool {
	return c.isReference(e.Run) && !c.wants(e.Run) && (e.outcome.Outcome == result.Passed && !e.failed || e.omission == onlyListed)
}

// listFindings sorts the causes into findings, accepted ones and notes, and gives
// their runs the outcome that follows. It returns the accepted IDs that matched nothing.
func (c *campaign) listFindings(report *result.Report, causes []*cause) []string {
	unused := maps.Clone(c.Accept)
	maps.DeleteFunc(unused, func(id, _ string) bool { return !judge.IsID(id) })
	for _, cause := range causes {
		finding, list := c.findingOf(cause), &report.Findings
		if reason := c.Accept[cause.id]; reason != "" {
			list, finding.Reason = &report.Accepted, reason
			maps.DeleteFunc(unused, func(id, _ string) bool { return slices.Contains(finding.IDs(), id) })
		} else if cause.noteReason != "" {
			list = &report.Notes
		}
		*list = append(*list, finding)
	}
	for i, finding := range slices.Concat(report.Findings, report.Accepted, report.Notes) {
		at := slices.IndexFunc(causes, func(cause *cause) bool { return cause.id == finding.ID })
		for e := range causes[at].entries {
			e.show(finding.ID, i < len(report.Findings))
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// show adds a finding to those of the run. The gravest comes first.
func (e *entry) show(id string, fails bool) {
	switch run := &e.outcome; {
	case run.Finding != "" && run.Findings == nil:
		run.Findings = []string{run.Finding, id}
	case run.Finding != "":
		run.Findings = append(run.Findings, id)
	case fails:
		run.Finding, run.Outcome = id, result.Failed
	case run.Outcome == result.Failed:
		run.Finding, run.Outcome = id, result.Passed
	default:
		run.Finding = id
	}
}

// withdrawPass keeps an exploration from passing because the user has accepted the finding that stopped it.
func (c *campaign) withdrawPass() {
	for _, e := range c.planned {
		if c.isReference(e.Run) && e.outcome.Outcome == result.Passed {
			e.outcome.Outcome = result.Inconclusive
			e.outcome.Message = "the manifests crash the controller, send it into a loop or need more than its role grants, so nothing more could be explored, accepted or not"
		}
	}
}

func (c *campaign) countSetAside(causes []*cause) (all []result.SetAside) {
	const ignored = "An ignore leaves it out: yours, or one for what a note on the same steps without their fault has covered."
	for _, name := range append(judge.RuleNames(), judge.Ignored) {
		total := result.SetAside{Rule: name, Reason: cmp.Or(judge.RuleNamed(name).Reason, ignored)}
		for _, e := range c.planned {
			count := e.setAside[name]
			if slices.ContainsFunc(causes, func(cause *cause) bool { return cause.rule == name && cause.isRare() && cause.entries[e] }) {
				count++
			}
			total.Count, total.Runs = total.Count+count, total.Runs+min(count, 1)
		}
		if total.Count > 0 {
			all = append(all, total)
		}
	}
	return all
}

func (e *entry) described() result.Run {
	run := e.outcome
	run.ID, run.Scenario, run.Order, run.Family, run.Fault = e.ID, e.Scenario, e.Order, e.Family, e.Fault
	run.Steps = plan.DescribeSpec(e.Unfolded().Spec)
	return run
}
