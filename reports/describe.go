package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// This file holds the wording that the terminal, JUnit and HTML reports share.

// verdict is the word for the exit status.
func verdict(r *result.Report) string {
	switch r.ExitStatus() {
	case result.ExitFindings:
		return "FAIL"
	case result.ExitInconclusive:
		return "INCONCLUSIVE"
	}
	return "PASS"
}

// summary is the whole result in a line.
func summary(r *result.Report) string {
	counts := []string{fmt.Sprintf("%d passed", r.Summary.Passed)}
	add := func(n int, what string) {
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, what))
		}
	}
	add(r.Summary.Failed, "failed")
	add(r.Summary.Inconclusive, "inconclusive")
	parts := []string{fmt.Sprintf("%s in %s: %s", spelling.Count(r.Summary.Runs, "run"), brief(duration(r.Seconds)), strings.Join(counts, ", "))}
	if len(r.Findings) > 0 {
		parts = append([]string{spelling.Count(len(r.Findings), "finding")}, parts...)
	}
	counts = nil
	add(r.Summary.LeftOut, "left out")
	if text := thinness(r); text != "" {
		counts = append(counts, text)
	}
	add(len(r.Accepted), "accepted")
	if len(r.Notes) > 0 {
		counts = append(counts, spelling.Count(len(r.Notes), "note"))
	}
	if r.Shard.Count > 1 {
		counts = append(counts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count))
	}
	if r.Interrupted {
		counts = append(counts, "ended early")
	}
	return strings.Join(append(parts, counts...), "; ")
}

func runName(run result.Run) string {
	name := cmp.Or(run.Order, run.ID)
	if run.Fault != "" {
		name += " + " + run.Fault
	}
	return name
}

// findingsOf returns the IDs of all that a run showed.
func findingsOf(run result.Run) []string {
	if len(run.Findings) == 0 && run.Finding != "" {
		return []string{run.Finding}
	}
	return run.Findings
}

// runGroup is the runs that share a message.
type runGroup struct {
	Message string
	Runs    []result.Run
}

func groupByMessage(runs []result.Run) []runGroup {
	var groups []runGroup
	position := map[string]int{}
	for _, run := range runs {
		at, known := position[run.Message]
		if !known {
			at, position[run.Message] = len(groups), len(groups)
			groups = append(groups, runGroup{Message: cmp.Or(run.Message, "no reason was recorded")})
		}
		groups[at].Runs = append(groups[at].Runs, run)
	}
	return groups
}

func inconclusive(r *result.Report) []result.Run {
	var runs []result.Run
	for _, run := range r.Runs {
		if run.Outcome == result.Inconclusive {
			runs = append(runs, run)
		}
	}
	return runs
}
