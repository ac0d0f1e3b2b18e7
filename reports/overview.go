package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// This file says what an invocation reached, set aside and tried, which is what a pass is worth.

const (
	printedInputs   = 8
	printedCreated  = 8
	printedRefused  = 5
	printedUntested = 5
)

// untested is a list of things beyond which the runs did not get.
type untested struct {
	Title  string
	Items  []string
	Advice string
}

const unusedRights = "Unused permissions"

func untestedOf(r *result.Report) []untested {
	var edits []untested
	for _, e := range r.Edits {
		edits = append(edits, untested{
			"Fields not edited", slices.Concat(e.Unfit, e.Refused, e.Valueless),
			fmt.Sprintf("That leaves %d edited of the %d of %s; edits in reconverge.yaml can give values that work.", e.Edited, e.Fields, e.Object),
		})
	}
	if untouched := writesWithNoFault(r); len(untouched) < len(r.Writes) && r.Mode == "explore" {
		edits = append(edits, untested{"Writes with no fault injected", untouched, "A scenario with a fault on each can test them."})
	}
	return slices.DeleteFunc(append(edits, []untested{
		{"Fields never compared", uncomparedOf(r), "They vary by themselves or are ignored, so only an expectation can test them."},
		{"Live runs", liveRuns(r), "Each began with the controller of an earlier run, and one that ended as its baseline did was not restarted; --cold starts each afresh."},
		{"Functions that no run reached", unreachedFunctions(r), "go tool cover -html shows the lines, from " + coverFile + " beside the report."},
		{"Stand-ins", r.StandIns, "Each object got a ready status, and a Certificate its Secret; standIns in reconverge.yaml can say otherwise."},
		{"Commands in Pods with no answer", r.DefaultCommands, "Each succeeded with no output; podCommands gives them another answer."},
		{unusedRights, byResource(r.UnusedRights), "Each is either too broad, or for code that the inputs never reached."},
		{"Connections refused", r.RefusedConnections, "What follows them is untested; an external with hosts can stand in."},
	}...), func(list untested) bool { return len(list.Items) == 0 })
}

// byResource puts the verbs of each resource together: "get|list pods".
func byResource(rights []string) (lines []string) {
	verbs := map[string][]string{}
	for _, right := range rights {
		verb, resource, _ := strings.Cut(right, " ")
		verbs[resource] = append(verbs[resource], verb)
	}
	for _, resource := range slices.Sorted(maps.Keys(verbs)) {
		lines = append(lines, strings.Join(verbs[resource], "|")+" "+resource)
	}
	return lines
}

func (p printer) overview(r *result.Report) {
	p.reference(r.Reference)
	for _, list := range untestedOf(r) {
		// A replay or a scenario leaves most rights unused, and says nothing by that.
		if list.Title == unusedRights && r.Mode != "explore" {
			continue
		}
		p.paragraph(yellow, list.Title+": ", listSome(some(list.Items, printedUntested), len(list.Items))+". "+list.Advice)
	}
	p.setAside(r.SetAside)
	p.properties(r.Properties)
	p.coverage(r)
}

func (p printer) reference(reference *result.Reference) {
	if reference == nil {
		return
	}
	p.line(p.paint(bold, "Reference run:"))
	for _, input := range some(reference.Inputs, printedInputs) {
		p.paragraph(bold, "  ", input.Object+": "+conditionsOf(input))
	}
	p.more("  ", len(reference.Inputs)-printedInputs)
	created := "nothing"
	if len(reference.Created) > 0 {
		created = listSome(some(reference.Created, printedCreated), len(reference.Created))
	}
	p.paragraph(bold, "  Created: ", created)
	for _, refusal := range some(reference.Refused, printedRefused) {
		p.paragraph(yellow, "  Still refused: ", refusal)
	}
	p.more("  ", len(reference.Refused)-printedRefused)
}

func conditionsOf(input result.Reached) string {
	if input.Conditions == "" {
		return "no conditions"
	}
	return input.Conditions
}

func (p printer) setAside(rules []result.SetAside) {
	var counts []string
	for _, aside := range rules {
		counts = append(counts, fmt.Sprintf("%s %d in %s", aside.Rule, aside.Count, spelling.Count(aside.Runs, "run")))
	}
	p.list("Set aside by rules: ", counts)
}

func (p printer) coverage(r *result.Report) {
	if showsCoverage(r) {
		var counts []string
		for _, family := range r.Coverage {
			counts = append(counts, familyName(family.Family)+" "+doneOfPlanned(family))
		}
		p.list("Coverage: ", counts)
	}
	var counts []string
	for _, row := range reached(r) {
		counts = append(counts, strings.ToLower(row.Name)+" "+doneOfPlanned(row.Coverage))
	}
	p.list("Reached: ", counts)
	if text := trialsOf(r); text != "" {
		p.paragraph(bold, "Beside the runs: ", text)
	}
	if text := shortfall(r); text != "" {
		p.paragraph(yellow, "Too few runs: ", text)
	}
}

func liveRuns(r *result.Report) []string {
	live := 0
	for _, run := range r.Runs {
		if run.Live {
			live++
		}
	}
	if live == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d", live, len(r.Runs))}
}

func trialsOf(r *result.Report) string {
	var trials int
	var seconds float64
	for _, sample := range r.Edits {
		trials, seconds = trials+sample.Trials, seconds+sample.TrialSeconds
	}
	if trials == 0 {
		return ""
	}
	return fmt.Sprintf("%s of edits, which took %s in all.", spelling.Count(trials, "trial"), brief(time.Duration(seconds*float64(time.Second))))
}

// showsCoverage is false where all that the user wrote was run, which the summary says well enough.
func showsCoverage(r *result.Report) bool {
	return len(r.Coverage) > 0 && (r.Mode == "explore" || r.TotalCoverage().Percent() < 100)
}

func familyName(family string) string {
	if family == "" {
		return "no fault"
	}
	return family
}

func doneOfPlanned(c result.Coverage) string {
	return fmt.Sprintf("%d of %s%d", c.Done, about(c), c.Planned)
}

func about(c result.Coverage) string {
	if c.Estimated {
		return "about "
	}
	return ""
}

// share rounds down, so that only a whole plan is 100%.
func share(c result.Coverage) string {
	if percent := int(c.Percent()); percent > 0 || c.Done == 0 {
		return fmt.Sprintf("%d%%", percent)
	}
	return "under 1%"
}

// thinness says how little of the plan was made, unless all was.
func thinness(r *result.Report) string {
	if total := r.TotalCoverage(); total.Done < total.Planned {
		return fmt.Sprintf("%s of %s%s made", share(total), about(total), spelling.Count(total.Planned, "planned run"))
	}
	return ""
}

// shortfall says why too few runs keep the report from passing, if they do.
func shortfall(r *result.Report) string {
	if r.LacksFirstRound() && len(r.Findings) == 0 {
		return unfinishedRound(r.FirstRound)
	}
	if !r.BelowMinCoverage() || len(r.Findings) > 0 {
		return ""
	}
	total := r.TotalCoverage()
	return fmt.Sprintf("%s (%s) were made, and the minimum coverage for a pass is %g%%.", doneOfPlanned(total), share(total), r.MinCoverage)
}

// list prints items after a label, and breaks lines only between them.
func (p printer) list(label string, items []string) {
	lead, line := p.paint(bold, label), ""
	for i, item := range items {
		if item = oneLine(item); i < len(items)-1 {
			item += ", "
		}
		if line != "" && columns(label+line+item) > p.width {
			p.line(lead, line)
			lead, line = strings.Repeat(" ", len(label)), ""
		}
		line += item
	}
	if line != "" {
		p.line(lead, line)
	}
}
