package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const commandHelp = `COMMAND starts your controller, once or more per run, with KUBECONFIG set. In its
arguments {kubeconfig} becomes that path, and each {port} a free loopback port.
Its first word may be the folder of a Go main package, such as ./cmd, which is built.
With --install, it stands for the container's command, and the container's args follow it.
With --webhooks, it must serve them on {webhookPort}, with the files in {webhookCertDir}.
On a full cluster, --deploy PATH runs it as a Deployment instead.`

func newRun(parts Parts) *cobra.Command {
	var f flags
	var crds []string
	cmd := &cobra.Command{
		Use:                   "run PATH... [flags] [-- COMMAND [ARG...]]",
		Short:                 "Run scenario files, replay files or kuttl suites against a controller",
		Long:                  "Run every order and fault of the scenarios in the given files and folders.\nA PATH may also be a kuttl-test.yaml, a folder of kuttl cases, or one case.\n\n" + commandHelp,
		Example:               "  reconverge run scenarios/ -- ./bin/manager --health-probe-bind-address=127.0.0.1:{port}",
		DisableFlagsInUseLine: true,
	}
	cmd.Flags().StringArrayVar(&crds, "crds", nil, "install the CRDs in `PATH` for kuttl cases, as kuttl's --crd-dir does; repeatable")
	f.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths, command := splitArgs(cmd, args)
		if len(paths) == 0 {
			return errors.New("run needs a scenario file or folder; see reconverge run --help")
		}
		if err := f.validate(cmd); err != nil {
			return err
		}
		config, err := f.loadConfig()
		if err != nil {
			return err
		}
		if cmd.ArgsLenAtDash() < 0 && len(config.Command) == 0 && len(f.cluster.deploy) == 0 && !f.list && !f.manual {
			return errNoSubject
		}
		override(config, project.Config{CRDs: crds})
		c := newCompleter(parts, &f, config, command)
		scenarios, cases, err := loadRun(cmd, c, paths)
		if err != nil {
			return err
		}
		if len(crds) > 0 && len(cases.written) == 0 {
			return errors.New("--crds is for kuttl suites; a scenario names its own, under spec.crds")
		}
		if f.list && !slices.ContainsFunc(scenarios, hasSweep) {
			return listOrders(cmd, &f, slices.Concat(scenarios, cases.written))
		}
		if f.manual && len(c.command) == 0 {
			// Faults are planned from what COMMAND does.
			for _, s := range scenarios {
				s.Spec.Sweep = nil
			}
		}
		inv := invocation{completer: c}
		for _, s := range scenarios {
			if s.Spec, _, err = c.complete(s.Spec, nil); err != nil {
				return err
			}
			inv.inputs = append(inv.inputs, s.Source.File)
		}
		if !f.given("out") && slices.ContainsFunc(inv.inputs, isInDefaultOut) {
			// The report that a replay file comes from tells of other findings too.
			f.out = filepath.Join(defaultOut, "again")
		}
		inv.carry = func(ctx context.Context, options campaign.Options) (*result.Report, error) {
			return cases.warned(campaign.Run(ctx, slices.Concat(scenarios, cases.written), options))
		}
		return inv.perform(cmd, parts)
	}
	return cmd
}

// loadRun reads each path as scenarios or as a kuttl suite.
func loadRun(cmd *cobra.Command, c *completer, paths []string) (scenarios []*scenario.Scenario, cases kuttlCases, err error) {
	var own, suites []string
	for _, path := range paths {
		if isKuttl(cmd, path) {
			suites = append(suites, path)
		} else {
			own = append(own, path)
		}
	}
	if len(own) > 0 {
		if scenarios, err = c.library().Load(c.config.Surroundings, own...); err != nil {
			return nil, cases, c.masker().Error(err)
		}
	}
	cases, err = loadKuttl(cmd, c, suites)
	for _, s := range scenarios {
		if i := slices.IndexFunc(cases.written, func(other *scenario.Scenario) bool { return other.Metadata.Name == s.Metadata.Name }); i >= 0 {
			return nil, cases, s.Source.Errorf("the name %q is taken by the kuttl case %s", s.Metadata.Name, cases.written[i].Source)
		}
	}
	return scenarios, cases, err
}

// isInDefaultOut reports whether a file lies in the default folder of reports, or below it.
func isInDefaultOut(file string) bool {
	out, err := os.Stat(defaultOut)
	for file, _ = filepath.Abs(file); err == nil && file != filepath.Dir(file); file = filepath.Dir(file) {
		if folder, err := os.Stat(file); err == nil && os.SameFile(out, folder) {
			return true
		}
	}
	return false
}
