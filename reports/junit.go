package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Time   junitSeconds  `xml:"time,attr"`
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Time   junitSeconds `xml:"time,attr"`
	Cases  []junitCase  `xml:"testcase"`
	Output string       `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      junitSeconds  `xml:"time,attr"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Skipped   *junitProblem `xml:"skipped"`
	// Output is the command that makes the run alone.
	Output string `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junitSeconds never takes an exponent, which readers of the format refuse.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", s), nil }

func renderJUnit(r *result.Report, dir string) ([]byte, error) {
	report := &junitReport{Name: "reconverge", Time: junitSeconds(r.Seconds)}
	failures := map[string]*junitProblem{}
	for _, f := range r.Findings {
		var text strings.Builder
		p := printer{w: &text, width: maxWidth}
		p.heading("FINDING", f)
		p.details(r, f, dir)
		failures[f.ID] = problem(string(f.Class), f.Message, text.String())
	}
	shown := map[string]bool{}
	for _, run := range r.Runs {
		c := runCase(run, runCommand(r, run, dir))
		switch run.Outcome {
		case result.Passed:
		case result.Failed:
			for _, id := range findingsOf(run) {
				c.Failure, shown[id] = joined(c.Failure, failures[id]), true
			}
			c.Failure = cmp.Or(c.Failure, problem("", run.Message, run.Message))
		case result.Skipped:
			c.Skipped = problem("", run.Message, "")
		default:
			c.Error = problem(string(result.Inconclusive), run.Message, run.Message)
		}
		report.add(run.Scenario, c)
	}
	for _, run := range r.LeftOut {
		c := runCase(run, runCommand(r, run, dir))
		c.Skipped = problem("", run.Message, "")
		report.add(run.Scenario, c)
	}

	// Whoever reads only this file must reach the verdict of the exit status.
	for _, f := range r.Findings {
		if !shown[f.ID] {
			report.add(f.Scenario, junitCase{Name: oneLine("finding " + f.ID), Failure: failures[f.ID]})
		}
	}
	if r.Interrupted || r.ExitStatus() == result.ExitInconclusive && report.Errors == 0 {
		report.add("", junitCase{Name: "the plan was carried out", Error: problem(string(result.Inconclusive), summary(r), shortfall(r))})
	}
	// The format has no place for output that belongs to all suites.
	if len(report.Suites) > 0 {
		var text strings.Builder
		printer{w: &text, width: maxWidth}.overview(r)
		report.Suites[0].Output = text.String()
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), data, []byte("\n")), err
}

func runCase(run result.Run, command string) junitCase {
	return junitCase{Name: oneLine(runName(run) + " [" + run.ID + "]"), Time: junitSeconds(run.Seconds), Output: oneLine(command)}
}

func problem(kind, message, text string) *junitProblem {
	first, _, _ := strings.Cut(Printable(message), "\n")
	return &junitProblem{Type: oneLine(kind), Message: first, Text: Printable(text)}
}

// joined makes one failure of two, either of which may be nil: many readers show only a case's first.
func joined(a, b *junitProblem) *junitProblem {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &junitProblem{Type: a.Type, Message: a.Message, Text: a.Text + "\n" + b.Text}
}

func (r *junitReport) add(scenario string, c junitCase) {
	c.ClassName = oneLine(cmp.Or(scenario, r.Name))
	at := slices.IndexFunc(r.Suites, func(s *junitSuite) bool { return s.Name == c.ClassName })
	if at < 0 {
		at, r.Suites = len(r.Suites), append(r.Suites, &junitSuite{Name: c.ClassName})
	}
	suite := r.Suites[at]
	suite.Cases = append(suite.Cases, c)
	suite.Time += c.Time
	suite.count(c)
	r.count(c)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}
