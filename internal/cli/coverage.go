package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
)

// minCoverage is the value of --min-coverage.
type minCoverage struct {
	percent float64
	given   bool
}

func (m *minCoverage) register(cmd *cobra.Command) {
	cmd.Flags().Var(m, "min-coverage", "make a pass inconclusive if less than `PERCENT` of the planned runs were made (default: the first round)")
}

// applyTo gives a report the flag's value, even 0, or else the setting, if there is either.
func (m *minCoverage) applyTo(report *result.Report, setting *float64) {
	if m.given {
		setting = &m.percent
	}
	if setting != nil {
		report.MinCoverage, report.HasMinCoverage = *setting, true
	}
}

func (m *minCoverage) Set(text string) (err error) {
	m.percent, err = project.ParsePercent(text)
	m.given = true
	return err
}

func (m *minCoverage) String() string { return strconv.FormatFloat(m.percent, 'f', -1, 64) }
func (m *minCoverage) Type() string   { return "percent" }
