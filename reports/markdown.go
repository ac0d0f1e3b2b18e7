package reports

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// GitHub takes 1 MiB for a step's summary. These keep it far below that.
const (
	summarizedFindings = 20
	summarizedItems    = 20
	summarizedText     = 1000
	summarizedDetails  = 16 << 10
)

// Markdown returns a summary for the page of a CI job. dir is where Write put the report.
func Markdown(r *result.Report, dir string) []byte {
	var out bytes.Buffer
	block := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n\n", args...) }
	list := func(title string, items []string) {
		if len(items) > 0 {
			block("**%s**", title)
			for _, item := range some(items, summarizedItems) {
				out.WriteString("- " + code(item) + "\n")
			}
			block("%s", andMore(len(items)-summarizedItems))
		}
	}
	block("## Reconverge: %s", verdict(r))
	block("%s", summary(r))
	for _, f := range some(r.Findings, summarizedFindings) {
		var details strings.Builder
		p := printer{w: &details, width: maxWidth}
		p.paragraph(bold, "  ", account(f))
		p.details(r, f, dir)
		block("### %s", code(string(f.Class)+": "+headline(f)))
		block("<details><summary>Details</summary>\n\n%s\n\n</details>", fenced(clip(details.String(), summarizedDetails)))
		block("If this is by design: %s", code("reconverge accept "+shellescape.Quote(f.ID)+" --reason TEXT"))
	}
	if len(r.Findings) > summarizedFindings {
		block("%s", andMore(len(r.Findings)-summarizedFindings))
	}
	var unjudged []string
	for _, group := range groupByMessage(inconclusive(r)) {
		unjudged = append(unjudged, spelling.Count(len(group.Runs), "run")+": "+group.Message)
	}
	if text := shortfall(r); text != "" {
		unjudged = append(unjudged, text)
	}
	list("Inconclusive", unjudged)
	list("Warnings", r.Warnings)
	if text := realClock(r); text != "" {
		list("Clock", []string{text})
	}
	list("Notes", headlines(r.Notes))
	list("Accepted", headlines(r.Accepted))
	if len(r.Properties) > 0 {
		out.WriteString("| Property | Held | Violated | Not checked | Why not |\n|---|---|---|---|---|\n")
		for _, t := range r.Properties {
			name, why := notInCell.ReplaceAllString(string(t.Property), " "), notInCell.ReplaceAllString(reasonsOf(t), " ")
			fmt.Fprintf(&out, "| %s | %d | %d | %d | %s |\n", name, t.Held, t.Violated, t.NotChecked, why)
		}
		out.WriteString("\n")
	}
	if rows := covered(r); len(rows) > 0 {
		out.WriteString("| What | Covered |\n|---|---|\n")
		for _, row := range rows {
			fmt.Fprintf(&out, "| %s | %s |\n", notInCell.ReplaceAllString(row.Name, " "), doneOfPlanned(row.Coverage))
		}
		out.WriteString("\n")
	}
	for _, left := range some(untestedOf(r), summarizedItems) {
		list(left.Title, left.Items)
	}
	return out.Bytes()
}

func headlines(findings []result.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, headline(f)+" ["+f.ID+"]")
	}
	return lines
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("\nThe report has %d more.", n)
}

var (
	backticks = regexp.MustCompile("`+")
	notInCell = regexp.MustCompile(`[^\pL\pN:-]`)
)

// code keeps text from being markup, a link or a mention, as no escape does.
func code(text string) string {
	text = clip(oneLine(text), summarizedText)
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

func fenced(text string) string {
	fence := fenceFor(text, 3)
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
