package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/reports"
)

func newAccept() *cobra.Command {
	var config, out, reason string
	cmd := &cobra.Command{
		Use:     "accept ID --reason TEXT",
		Short:   "Accept a finding that is by design, in " + project.FileName,
		Example: "  reconverge accept wedged-secret-deleted-9d2e55a1c0 --reason 'The password is generated once.'",
	}
	cmd.Flags().StringVar(&reason, "reason", "", "say in `TEXT` why this is right")
	cmd.Flags().StringVar(&config, "config", project.FileName, "edit `FILE`")
	cmd.Flags().StringVar(&out, "out", defaultOut, "look the ID up in the report in `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || strings.Trim(args[0], "[] ") == "" {
			return errors.New("accept takes the ID of one finding, and --reason with its text in quotes")
		}
		if strings.TrimSpace(reason) == "" {
			return errors.New("accept needs --reason, which says why the finding is by design")
		}
		// Reports print it in brackets.
		id := strings.Trim(args[0], "[] ")
		parts, doubt := lookUp(id, out)
		if above := projectAbove(); above != "" && !cmd.Flags().Changed("config") {
			doubt = cmp.Or(doubt, "that file counts only in this folder, and not for the project in "+above)
		}
		for _, part := range slices.Insert(parts, 0, result.Part{ID: id}) {
			if err := project.Accept(config, project.Accepted{ID: part.ID, Reason: reason}); err != nil {
				return err
			}
			said := config + " accepts " + part.ID + "."
			if part.Title != "" {
				said += " That part of it is " + part.Title + "."
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), reports.Printable(said)); err != nil {
				return err
			}
		}
		if doubt != "" {
			cmd.PrintErrln("warning:", reports.Printable(doubt))
		}
		return nil
	}
	return cmd
}

// lookUp returns the parts of a finding, or says why its ID may be mistyped. It may as well come from a report that is elsewhere.
func lookUp(id, out string) (parts []result.Part, doubt string) {
	var known []string
	if report, err := reports.Read(out); err == nil {
		for _, finding := range slices.Concat(report.Findings, report.Notes, report.Accepted) {
			if known = append(known, finding.IDs()...); finding.ID == id {
				return finding.Parts, ""
			}
		}
	}
	switch {
	case slices.Contains(known, id):
	case len(known) > 0:
		doubt = fmt.Sprintf("the report in %s has no such finding; %s", out, spelling.Hint(id, known...))
	case !judge.IsID(id):
		doubt = id + " does not look like the ID of a finding, which reports print in brackets"
	}
	return nil, doubt
}
