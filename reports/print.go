package reports

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// How much of a long list the terminal shows. The files have the rest.
const (
	printedDifferences = 6
	printedGroups      = 8
	printedRuns        = 3
	printedTriggers    = 5
	printedGiven       = 8
	printedEndSteps    = 15
)

// Print shows the final result: what did not pass, what was reached, and a line of summary.
// dir is where Write put the report, or empty if it was not written.
func Print(w io.Writer, r *result.Report, dir string) {
	p := newPrinter(w)
	for _, f := range r.Findings {
		p.heading("FINDING", f)
		p.details(r, f, dir)
		p.line()
	}
	p.inconclusive(groupByMessage(inconclusive(r)))
	for _, warning := range r.Warnings {
		p.paragraph(yellow, "Warning: ", warning)
	}
	if text := realClock(r); text != "" {
		p.paragraph(dim, "Clock: ", text)
	}
	for _, f := range r.Notes {
		p.note(f)
	}
	for _, f := range r.Accepted {
		p.line(p.paint(dim, "Accepted: "), oneLine(headline(f)), " ", p.paint(dim, "["+f.ID+"]"))
	}
	p.leftOut(groupByMessage(r.LeftOut))
	p.overview(r)
	if dir != "" && (r.ExitStatus() != result.ExitPassed || len(r.Notes) > 0) {
		p.line(p.paint(bold, "Report: "), oneLine(filepath.Join(dir, htmlFile)))
	}
	colour := map[int]style{result.ExitPassed: green, result.ExitFindings: red, result.ExitInconclusive: yellow}
	p.line(p.paint(colour[r.ExitStatus()], verdict(r)), " ", summary(r))
}

// PrintPlan prints the ID of each run on a line of its own, and to notices whatever else there is to say.
func PrintPlan(w, notices io.Writer, r *result.Report) {
	for _, run := range slices.Concat(r.Runs, r.LeftOut) {
		fmt.Fprintln(w, oneLine(run.ID))
	}
	p := newPrinter(notices)
	p.inconclusive(groupByMessage(inconclusive(r)))
	for _, warning := range r.Warnings {
		p.paragraph(yellow, "Warning: ", warning)
	}
}

func (p printer) heading(label string, f result.Finding) {
	p.line(p.paint(red, label+" "+string(f.Class)), " ", p.paint(bold, headline(f)), " ", p.paint(dim, "["+f.ID+"]"))
	if text := account(f); text != "" {
		p.paragraph(bold, "  ", text)
	}
}

func (p printer) details(r *result.Report, f result.Finding, dir string) {
	if others := otherTriggers(f); len(others) > 0 {
		p.line("  ", p.paint(bold, "Also triggered by:"))
		for _, trigger := range some(others, printedTriggers) {
			p.paragraph(dim, "    - ", trigger)
		}
		p.more("    ", len(others)-printedTriggers)
	}
	if len(f.Given) > 0 {
		p.paragraph(bold, "  Given: ", listSome(some(f.Given, printedGiven), len(f.Given)))
	}
	if len(f.Steps) > 0 {
		p.line("  ", p.paint(bold, "Steps:"))
	}
	for i, step := range f.Steps {
		if i < printedEndSteps || i >= len(f.Steps)-printedEndSteps {
			p.paragraph(dim, fmt.Sprintf("%5d. ", i+1), step)
		} else if i == printedEndSteps {
			p.more("       ", len(f.Steps)-2*printedEndSteps)
		}
	}
	p.differences(f.Differences)
	if f.Hint != "" {
		p.paragraph(bold, "  Hint: ", f.Hint)
	}
	if f.Rule != "" {
		p.paragraph(bold, "  Rule: ", ruleOfFinding(f))
	}
	if f.Replay != "" && dir != "" {
		p.line("  ", p.paint(bold, "Replay:"), " ", oneLine(replayNeeds(r)))
		p.line("    ", oneLine(replayCommand(r, f, dir)))
	}
	if f.Log != "" && dir != "" {
		p.line("  ", p.paint(bold, "Log and end state: "), oneLine(filepath.Dir(filepath.Join(dir, f.Log))))
	}
}

func (p printer) differences(all []result.Difference) {
	if len(all) == 0 {
		return
	}
	p.line("  ", p.paint(bold, "End state:"))
	shown := some(all, printedDifferences)
	value := func(text string) string { return clip(oneLine(cmp.Or(text, "(absent)")), maxWidth) }
	for i, d := range shown {
		if i == 0 || d.Object != shown[i-1].Object {
			p.line("    ", oneLine(d.Object))
		}
		field, want, got := cmp.Or(oneLine(d.Field), "the object")+":", "want "+value(d.Want), "got "+value(d.Got)
		if columns("      "+field+" "+want+", "+got) <= p.width {
			p.line("      ", field, " ", want, ", ", got)
			continue
		}
		p.line("      ", field)
		p.line("        ", want)
		p.line("         ", got)
	}
	p.more("    ", len(all)-len(shown))
}

func (p printer) inconclusive(groups []runGroup) {
	for _, group := range some(groups, printedGroups) {
		p.line(p.paint(yellow, "INCONCLUSIVE"), " ", spelling.Count(len(group.Runs), "run"))
		p.paragraph(bold, "  ", group.Message)
		for _, run := range some(group.Runs, printedRuns) {
			p.line("  ", p.paint(dim, clip(oneLine("- "+run.Scenario+": "+runName(run)), p.width-2)))
		}
		p.more("  ", len(group.Runs)-printedRuns)
		p.line()
	}
	p.moreGroups("INCONCLUSIVE ", groups)
}

func (p printer) note(f result.Finding) {
	p.line(p.paint(bold, "Note:"), " ", oneLine(fmt.Sprintf("%s %s [%s]", f.Class, headline(f), f.ID)))
	p.line("  ", clip(oneLine(cmp.Or(f.Reason, account(f))), 2*maxWidth))
	if f.Rule != "" {
		p.line("  ", p.paint(dim, ruleOfNote(f)))
	}
}

func (p printer) leftOut(groups []runGroup) {
	for _, group := range some(groups, printedGroups) {
		p.paragraph(bold, "Left out: ", spelling.Count(len(group.Runs), "run")+": "+group.Message)
	}
	p.moreGroups("Left out: ", groups)
}

func (p printer) moreGroups(label string, groups []runGroup) {
	runs := 0
	for _, group := range groups[min(len(groups), printedGroups):] {
		runs += len(group.Runs)
	}
	if runs > 0 {
		p.line(p.paint(bold, label), spelling.Count(runs, "more run"), ", for other reasons; see the report")
	}
}

func (p printer) more(indent string, n int) {
	if n > 0 {
		p.line(indent, p.paint(dim, fmt.Sprintf("and %d more", n)))
	}
}
