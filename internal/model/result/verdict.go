package result

// The exit statuses.
const (
	ExitPassed       = 0
	ExitFindings     = 1
	ExitBadInput     = 2
	ExitInconclusive = 3
)

// Summarize counts the runs afresh.
func (r *Report) Summarize() {
	count := map[Outcome]int{}
	for _, run := range r.Runs {
		count[run.Outcome]++
	}
	r.Summary = Summary{
		Runs: len(r.Runs), Passed: count[Passed], Failed: count[Failed],
		Inconclusive: count[Inconclusive], LeftOut: len(r.LeftOut),
	}
}

// TotalCoverage adds up the families. A report that lists none has its runs counted.
func (r *Report) TotalCoverage() (total Coverage) {
	if len(r.Coverage) == 0 {
		return Coverage{Done: r.Summary.Runs, Planned: r.Summary.Runs + r.Summary.LeftOut}
	}
	for _, family := range r.Coverage {
		total.Add(family)
	}
	return total
}

// Add counts more runs in. A sum that includes a guess is one.
func (c *Coverage) Add(more Coverage) {
	c.Done, c.Planned, c.Estimated = c.Done+more.Done, c.Planned+more.Planned, c.Estimated || more.Estimated
}

// Percent is how much was done. An empty plan is all done.
func (c Coverage) Percent() float64 {
	if c.Planned == 0 {
		return 100
	}
	return 100 * float64(c.Done) / float64(c.Planned)
}

// BelowMinCoverage reports whether too little of the plan was made for a pass.
func (r *Report) BelowMinCoverage() bool { return r.TotalCoverage().Percent() < r.MinCoverage }

// ExitStatus returns the exit status that the report calls for.
func (r *Report) ExitStatus() int {
	judgedNothing := r.Summary.Runs == 0 && r.Summary.LeftOut > 0
	switch {
	case len(r.Findings) > 0:
		return ExitFindings
	case len(r.Unmatched) > 0:
		return ExitInconclusive
	case r.Summary.Inconclusive > 0 || r.Interrupted || judgedNothing || r.BelowMinCoverage() || r.LacksFirstRound():
		return ExitInconclusive
	}
	return ExitPassed
}
