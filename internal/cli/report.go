package cli

import (
	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

func newReport() *cobra.Command {
	var out string
	var least minCoverage
	merge := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the reports of all the shards of one plan",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var shards []*result.Report
			for _, dir := range dirs {
				shard, err := reports.Read(dir)
				if err != nil {
					return err
				}
				shards = append(shards, shard)
			}
			merged, err := reports.Merge(shards)
			if err != nil {
				return err
			}
			least.applyTo(merged, nil)
			if err := reports.Write(out, merged); err != nil {
				return err
			}
			if len(merged.Unmatched) > 0 {
				return matchesNoRun(merged.Unmatched[0])
			}
			reports.Print(cmd.OutOrStdout(), merged, out)
			return exitError{merged.ExitStatus(), appendStepSummary(merged, out)}
		},
	}
	merge.Flags().StringVar(&out, "out", defaultOut, "write the joined reports to `DIR`")
	least.register(merge)
	report := &cobra.Command{Use: "report", Short: "Work with the reports of earlier invocations", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return cmd.Help()
	}}
	report.AddCommand(merge)
	return report
}
