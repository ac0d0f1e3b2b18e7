package reports

import (
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"strings"

	"github.com/reconverge/reconverge/internal/judge/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/reports/internal/timeline"
)

//go:embed page
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("report.html").Funcs(template.FuncMap{
	"brief":    brief,
	"duration": duration,
	"plural":   spelling.Count,
	"runName":  runName,
	"evidence": evidence,
	"lower":    strings.ToLower,
}).ParseFS(pageFiles, "page/*"))

type page struct {
	*result.Report
	Verdict      string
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
	Command    string
	ReplayLink string
	ReplayText string
}

type runLog struct {
	Run   string
	Lines []trace.Event
}

func renderHTML(r *result.Report, dir string) ([]byte, error) {
	p := page{Report: r, Verdict: verdict(r), Inconclusive: groupByMessage(inconclusive(r)), Unjudged: groupByMessage(r.LeftOut)}
	add := func(sort string, findings []result.Finding) {
		for _, f := range findings {
			c := newCard(r, f, dir)
			c.Sort, c.Number = sort, len(p.Cards)+1
			p.Cards = append(p.Cards, c)
		}
	}
	add("finding", r.Findings)
	add("note", r.Notes)
	add("accepted", r.Accepted)
	p.Grids = newGrids(r, p.Cards)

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
		c.Command = replayCommand(r, f, dir)
		c.ReplayLink = (&url.URL{Path: "./" + f.Replay}).String()
		if c.ReplayText = f.ReplayExcerpt; c.ReplayText == "" {
			c.ReplayText = new(redact.Masker).Excerpt(f.ReplayFile)
		}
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
