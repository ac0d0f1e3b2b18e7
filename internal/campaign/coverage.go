package campaign

import "github.com/reconverge/reconverge/internal/model/result"

// measureCoverage says how much of the plan was made.
func (c *campaign) measureCoverage(report *result.Report) {
	report.Coverage = []result.Coverage{{Family: "all", Done: len(report.Runs), Planned: len(report.Runs) + len(report.LeftOut)}}
}
