package reports

import (
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"path"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/reports/internal/timeline"
)

//go:embed page
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("report.html").Funcs(template.FuncMap{
	"brief":         brief,
	"duration":      duration,
	"plural":        spelling.Count,
	"runName":       runName,
	"evidence":      evidence,
	"headline":      headline,
	"account":       account,
	"otherTriggers": otherTriggers,
	"conditionsOf":  conditionsOf,
	"doneOfPlanned": doneOfPlanned,
	"reasonsOf":     reasonsOf,
	"requirement":   func(p result.Property) string { return requirements[p] },
	"share":         share,
	"link":          func(parts ...string) string { return (&url.URL{Path: "./" + path.Join(parts...)}).String() },
	"lower":         strings.ToLower,
}).ParseFS(pageFiles, "page/*"))

type page struct {
	*result.Report
	Verdict      string
	RealClock    string
	Thinness     string
	Shortfall    string
	Covered      []measure
	Untested     []untested
	Cards        []*card
	Grids        []*grid
	Inconclusive []runGroup
	Unjudged     []runGroup
}

// card shows a finding, a note or an accepted finding.
type card struct {
	result.Finding
	// Sort is finding, note or accepted.
	Sort string
	// Number counts the cards from 1. It makes the anchor, since an ID may hold any text.
	Number     int
	Timeline   timeline.Timeline
	Logs       []runLog
	RuleText   string
	Command    string
	Needs      string
	ReplayText string
}

type runLog struct {
	Run   string
	Lines []trace.Event
}

func renderHTML(r *result.Report, dir string) ([]byte, error) {
	p := page{
		Report: r, Verdict: verdict(r), RealClock: realClock(r), Thinness: thinness(r), Shortfall: shortfall(r), Covered: covered(r), Untested: untestedOf(r),
		Inconclusive: groupByMessage(inconclusive(r)), Unjudged: groupByMessage(r.LeftOut),
	}
	add := func(sort string, findings []result.Finding, rule func(result.Finding) string) {
		for _, f := range findings {
			c := newCard(r, f, dir)
			c.Sort, c.Number, c.RuleText = sort, len(p.Cards)+1, rule(f)
			p.Cards = append(p.Cards, c)
		}
	}
	add("finding", r.Findings, ruleOfFinding)
	add("note", r.Notes, ruleOfNote)
	add("accepted", r.Accepted, func(f result.Finding) string { return f.Rule })
	p.Grids = newGrids(r, p.Cards, dir)

	var out strings.Builder
	if err := pageTemplate.Execute(&out, p); err != nil {
		return nil, fmt.Errorf("%s: %w", htmlFile, err)
	}
	// The template escapes markup but lets control characters through.
	return []byte(Printable(out.String())), nil
}

func newCard(r *result.Report, f result.Finding, dir string) *card {
	c := &card{Finding: f, Timeline: timeline.Build(f.Failing, f.Passing)}
	if f.Replay != "" {
		c.Command, c.Needs = replayCommand(r, f, dir), replayNeeds(r)
		c.ReplayText = f.ReplayExcerpt
	}
	for _, log := range []runLog{newRunLog("failing", f.Failing), newRunLog("passing", f.Passing)} {
		if len(log.Lines) > 0 {
			c.Logs = append(c.Logs, log)
		}
	}
	return c
}

// newRunLog returns the controller's output, among the steps and faults that explain it.
func newRunLog(run string, events []trace.Event) runLog {
	const maxLine = 2000
	log, printed := runLog{Run: run}, false
	for _, event := range events {
		if event.Type == trace.Output || event.Type == trace.Step || event.Type == trace.Fault || event.Type == trace.Lifecycle {
			event.Text = clip(event.Text, maxLine)
			log.Lines = append(log.Lines, event)
			printed = printed || event.Type == trace.Output
		}
	}
	if !printed {
		return runLog{}
	}
	return log
}
