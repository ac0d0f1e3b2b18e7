package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/cli/export"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/subject/gobuild"
	"github.com/reconverge/reconverge/reports"
)

func newExport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write scenarios as another tool's tests",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("export needs a format; see reconverge export kuttl --help")
		},
	}
	cmd.AddCommand(newExportKuttl())
	return cmd
}

func newExportKuttl() *cobra.Command {
	var options export.Options
	cmd := &cobra.Command{
		Use:   "kuttl PATH... --out DIR [flags] [-- COMMAND [ARG...]]",
		Short: "Write scenario files or replay files as a kuttl suite",
		Long: "Write each order of the scenarios as a case of a suite that stock kuttl runs.\n" +
			"Each case starts COMMAND afresh. What kuttl cannot express is refused by name.",
		Example:               "  reconverge export kuttl scenarios/ --out test/kuttl -- ./bin/manager\n  cd test/kuttl && kubectl kuttl test",
		DisableFlagsInUseLine: true,
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVar(&options.Dir, "out", "", "write the suite to `DIR`")
	set.StringSliceVar(&options.Without, "without", nil, "leave out `WHAT` kuttl cannot express: "+strings.Join(export.Features, ", "))
	set.Int64Var(&options.Seed, "seed", 1, "choose samples of orders by `N`")
	set.DurationVar(&options.Within, "within", 0, "the timeout of the asserts (default the scenario's, or 10s)")
	set.StringArrayVar(&options.Env, "env", nil, "add `NAME=VALUE` to the controller's environment; repeatable")
	_ = cmd.MarkFlagDirname("out")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var paths []string
		paths, options.Command = splitArgs(cmd, args)
		switch {
		case len(paths) == 0:
			return errors.New("export kuttl needs a scenario file or folder; see reconverge export kuttl --help")
		case len(options.Env) > 0 && len(options.Command) == 0:
			return errors.New("--env needs the controller's command, after --")
		case len(options.Command) > 0 && gobuild.IsPackage(options.Command[0]):
			return fmt.Errorf("kuttl cannot build %s; build it, and name the program", options.Command[0])
		case options.Dir == "":
			return errors.New("export kuttl needs --out and a folder")
		case cmd.Flags().Changed("within") && options.Within <= 0:
			return errors.New("--within must be above zero, such as 30s")
		}
		scenarios, err := scenariofile.Load(paths...)
		if err != nil {
			return err
		}
		suite, err := export.New(scenarios, options)
		if err != nil {
			return err
		}
		if err := suite.Write(options.Dir); err != nil {
			return err
		}
		for _, note := range suite.Notes {
			cmd.PrintErrln(reports.Printable(note))
		}
		if len(options.Command) == 0 {
			cmd.PrintErrln("The suite starts no controller: set CONTROLLER to its command when you run kuttl, or export with -- COMMAND.")
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Cases written: %d. To run them, go to %s and run: kubectl kuttl test\n", len(suite.Cases), reports.Printable(options.Dir))
		return err
	}
	return cmd
}
