package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/envtest"
	"github.com/reconverge/reconverge/internal/project"
	"github.com/reconverge/reconverge/internal/result"
	"github.com/reconverge/reconverge/reports"
)

// invocation is a run or an exploration whose input has been read.
type invocation struct {
	flags   *flags
	config  *project.Config
	command []string
	// inputs are the user's files, which the reports must not overwrite.
	inputs []string
	carry  func(context.Context, campaign.Options) (*result.Report, error)
}

// perform starts the servers, carries out the campaign, and reports.
func (inv invocation) perform(cmd *cobra.Command, parts Parts) error {
	options, err := inv.options()
	if err != nil {
		return err
	}
	if err := checkWritable(inv.flags.out); err != nil {
		return fmt.Errorf("cannot write to --out: %w", err)
	}
	notice := func(text string) { cmd.PrintErrln(text) }
	if _, err := envtest.Assets(cmd.Context(), notice); err != nil {
		return err
	}
	provider := envtest.New(envtest.Options{Etcd: parts.Etcd, Log: notice})
	defer provider.Close()
	options.Pool = cluster.NewPool(provider, options.Jobs)
	defer options.Pool.Close()

	progress := reports.NewProgress(cmd.ErrOrStderr())
	options.Progress = progress
	report, failure := inv.carry(cmd.Context(), options)
	progress.Close()

	report.Inputs = inv.inputs
	written := reports.Write(inv.flags.out, report)
	var badInput *scenario.Error
	if errors.As(failure, &badInput) {
		return failure
	}
	reports.Print(cmd.OutOrStdout(), report, inv.flags.out)
	status := report.ExitStatus()
	if written != nil && status == result.ExitPassed {
		status = result.ExitInconclusive
	}
	return exitError{status, errors.Join(failure, written)}
}

func (inv invocation) options() (options campaign.Options, err error) {
	f := inv.flags
	options = campaign.Options{
		Jobs: cmp.Or(f.jobs, inv.config.Jobs, campaign.DefaultJobs()), Seed: f.seed,
		Within: f.within, Horizon: f.horizon, Budget: f.budget, Accept: map[string]string{},
	}
	for _, accepted := range inv.config.Accept {
		options.Accept[accepted.ID] = accepted.Reason
	}
	if options.Shard, err = parseShard(f.shard); err != nil {
		return options, err
	}
	options.Launcher, err = f.launcher(inv.command, inv.config)
	return options, err
}

// checkWritable finds out now, and not after the last run, that the reports have nowhere to go.
func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
