package campaign

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
)

// timeFor guesses how long so many planned runs would take, with their baselines.
func (c *campaign) timeFor(runs int) time.Duration {
	const executionsPerRun = 1.5
	atOnce := c.capacity.width()
	return time.Duration(float64(c.pace.mean()) * executionsPerRun * float64(runs) / float64(atOnce))
}

func (e *entry) isJudged() bool {
	return e.outcome.Outcome == result.Passed || e.outcome.Outcome == result.Failed
}

// measureFirstRound says what the budget has left undone of the first round, given the report's coverage.
func (c *campaign) measureFirstRound(report *result.Report) {
	if c.Budget == 0 || c.Lists {
		return
	}
	var due []result.Due
	done := map[result.Due]bool{}
	if c.budget.hasRunOut() {
		for _, family := range report.Coverage {
			due = append(due, result.Due{Part: result.DueFamily, What: family.Family})
		}
	}
	for field, name := range c.dueFields {
		isEdited := func(e *entry) bool { return e.omission != outOfBudget && slices.Contains(e.fields, field) }
		if c.budget.hasRunOut() && !slices.ContainsFunc(c.planned, isEdited) {
			due = append(due, result.Due{Part: result.DueField, What: name})
		}
	}
	for _, id := range c.unswept {
		due = append(due, result.Due{Part: result.DuePlanning, What: id})
	}
	for _, e := range c.planned {
		for _, part := range e.Due() {
			if e.omission == outOfBudget {
				due = append(due, part)
			} else if e.isJudged() {
				done[part] = true
			}
		}
	}
	inOrder := func(a, b result.Due) int { return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.What, b.What)) }
	slices.SortFunc(due, inOrder)
	round := &report.FirstRound
	round.Missing = slices.DeleteFunc(slices.Compact(due), func(part result.Due) bool { return done[part] })
	round.Seconds = c.timeFor(len(round.Missing)).Seconds()
	if c.Shard.Count > 1 {
		round.Done = slices.SortedFunc(maps.Keys(done), inOrder)
	}
}
