package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/deployed"
	"github.com/reconverge/reconverge/reports"
)

// invocation is a run or an exploration whose input has been read.
type invocation struct {
	*completer
	// inputs are the user's files, which the reports must not overwrite.
	inputs []string
	// finish, if set, reads the part of the input that needs a server.
	finish func(context.Context, campaign.Options) error
	carry  func(context.Context, campaign.Options) (*result.Report, error)
}

// perform starts the servers, carries out the campaign, and reports.
func (inv invocation) perform(cmd *cobra.Command, parts Parts) error {
	ctx, f := cmd.Context(), inv.flags
	options, err := inv.options()
	if err != nil {
		return err
	}
	notice := func(text string) { cmd.PrintErrln(reports.Printable(text)) }
	on, err := f.cluster.choose(ctx, parts, inv.config.KubernetesVersion, f.out, notice)
	if err != nil {
		return err
	}
	defer on.close()
	options.Experiments = parts.Experiments
	if options.Launcher, err = inv.launcher(cluster.SiteOf(on.provider)); err != nil {
		return err
	}
	options.Secrets = inv.secrets
	if err := inv.build(ctx, notice); err != nil {
		return err
	}
	warned := 0
	warn := func() {
		for _, warning := range inv.warnings()[warned:] {
			notice("warning: " + warning)
			warned++
		}
	}
	warn()
	var folder *reports.Drafts
	if !f.list {
		folder = reports.NewDrafts(f.out, inv.inputs)
		if err := folder.Claim(); err != nil {
			return fmt.Errorf("cannot write to --out: %w", err)
		}
	}
	assets, err := on.prepare(ctx)
	if err != nil {
		return err
	}
	counters, err := collectCounters(&options)
	if err != nil {
		return err
	}
	if err := awaitShutdown(ctx); err != nil {
		return err
	}
	options.Pool = cluster.NewPool(on.provider, options.Jobs)
	defer func() {
		options.Pool.Close()
		for _, leftover := range options.Pool.Leftovers() {
			notice("warning: " + leftover)
		}
	}()

	if began := time.Now(); inv.finish != nil {
		if err := inv.finish(ctx, options); err != nil {
			return err
		}
		if warn(); options.Budget > 0 {
			options.Budget = max(options.Budget-time.Since(began), time.Nanosecond)
		}
	}

	progress := reports.NewProgress(cmd.ErrOrStderr())
	progress.SaveTo(folder)
	progress.EndWithin(options.Budget)
	inv.attend(&options, progress, folder, newConsole(progress.Say, cmd.InOrStdin(), assets))
	selected := f.only.narrow(&options)
	report, failure := inv.carry(ctx, options)
	progress.Close()
	if failure == nil {
		failure = selected.review(report)
	}
	if f.list {
		return printPlan(cmd, report, failure)
	}
	report.Drafts = folder.Written()
	counters.addTo(context.WithoutCancel(ctx), report)
	outcome := inv.report(cmd, report, failure)
	if ctx.Err() == nil {
		keepLog := func(name, text string) error { return folder.Add(name, []byte(inv.masker().Text(text))) }
		on.conclude(ctx, failure != nil || report.ExitStatus() != result.ExitPassed, keepLog)
	}
	return outcome
}

// attend lets a person follow the campaign, as far as the flags ask for that.
func (inv invocation) attend(options *campaign.Options, progress *reports.Progress, folder *reports.Drafts, person *console) {
	f := inv.flags
	if options.Progress = progress; f.verbose {
		options.Follow = progress
	}
	if (inv.config.KeepLogs || f.manual) && !f.list {
		options.Keep = folder.KeepRun
	}
	if f.hold || f.manual {
		person.listen()
	}
	if f.hold {
		options.Hold = person.hold
	}
	if command, isProcess := options.Launcher.(subject.Command); isProcess && f.manual {
		options.Manual = &campaign.Manual{Launcher: subject.Manual{Command: command, Say: person.say}, Ask: person.ask}
	}
}

func (inv invocation) report(cmd *cobra.Command, report *result.Report, failure error) error {
	report.Inputs, report.ReplayFlags = inv.inputs, inv.flags.replayFlags(inv.config, inv.library().Withheld())
	report.Invocation = inv.arguments(cmd)
	report.Warnings = slices.Concat(inv.warnings(), report.Warnings)
	inv.flags.minCoverage.applyTo(report, inv.config.MinCoverage)
	written := reports.Write(inv.flags.out, report)
	var badInput *scenario.Error
	if errors.As(failure, &badInput) {
		return failure
	}
	for _, pattern := range report.Unmatched {
		cmd.PrintErrf("warning: --only %q matches no run here; report merge checks the other shards\n", pattern)
	}
	reports.Print(cmd.OutOrStdout(), report, inv.flags.out)
	written = errors.Join(written, appendStepSummary(report, inv.flags.out))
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
		Within: f.within, Horizon: f.horizon, Soak: f.soak, Accept: map[string]string{}, Lists: f.list,
		Clock: result.Clock(inv.config.Clock), Cold: inv.config.Cold,
	}
	if f.budget > 0 {
		// Reading the input counts too, and fetching a server does not.
		options.Budget = max(f.budget-time.Since(inv.began), time.Nanosecond)
	}
	if !inv.config.SelfContained {
		options.Library, options.Out = inv.library(), f.out
	}
	if f.cluster.full() {
		options.Jobs = 1
	}
	for _, accepted := range inv.config.Accept {
		options.Accept[accepted.ID] = accepted.Reason
	}
	options.Shard, err = parseShard(f.shard)
	return options, err
}

func (inv invocation) launcher(site cluster.Site) (subject.Launcher, error) {
	paths := inv.flags.cluster.deploy
	if len(paths) == 0 {
		return inv.flags.launcher(inv.command, inv.config)
	}
	given := inv.flags.install
	namespace := inv.config.Surroundings.Namespace
	manifests, err := inv.read(paths, given.values, given.set, scenariofile.Target{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	manifests = install.InNamespace(manifests, nil, namespace)
	return deployed.NewFor(manifests, cmp.Or(given.container, inv.config.Surroundings.Subject.Container), site)
}
