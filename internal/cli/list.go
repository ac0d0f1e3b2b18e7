package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/reports"
)

// printPlan prints the ID of each run. A plan that could not be made to its end is inconclusive.
func printPlan(cmd *cobra.Command, report *result.Report, failure error) error {
	if _, badInput := errors.AsType[*scenario.Error](failure); badInput {
		return failure
	}
	reports.PrintPlan(cmd.OutOrStdout(), cmd.ErrOrStderr(), report)
	if failure != nil || report.Interrupted || report.Summary.Inconclusive > 0 || report.TotalCoverage().Estimated {
		return exitError{result.ExitInconclusive, cmp.Or(failure, errors.New("the list is not complete: further runs are planned from what these show"))}
	}
	return nil
}

// listOrders lists scenarios that need no controller to be planned.
func listOrders(cmd *cobra.Command, f *flags, scenarios []*scenario.Scenario) error {
	options := campaign.Options{Seed: f.seed}
	options.Shard, _ = parseShard(f.shard) // It has been validated.
	selected := f.only.narrow(&options)
	report := campaign.Orders(scenarios, options)
	if err := selected.review(report); err != nil {
		return err
	}
	return printPlan(cmd, report, nil)
}

func hasSweep(s *scenario.Scenario) bool { return len(s.Spec.Sweep) > 0 }
