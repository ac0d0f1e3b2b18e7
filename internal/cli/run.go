package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/result"
)

const commandHelp = `COMMAND starts your controller, once or more per run, with KUBECONFIG set. In its
arguments {kubeconfig} becomes that path, and each {port} a free loopback port.
On a full cluster, --deploy PATH runs it as a Deployment instead.`

func newRun(parts Parts) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:                   "run PATH... [flags] -- COMMAND [ARG...]",
		Short:                 "Run scenario files or replay files against a controller",
		Long:                  "Run every order and fault of the scenarios in the given files and folders.\n\n" + commandHelp,
		Example:               "  reconverge run scenarios/ -- ./bin/manager --health-probe-bind-address=127.0.0.1:{port}",
		DisableFlagsInUseLine: true,
	}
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
		if cmd.ArgsLenAtDash() < 0 && len(config.Command) == 0 && len(f.cluster.deploy) == 0 {
			return errNoSubject
		}
		scenarios, err := scenario.Load(paths...)
		if err != nil {
			return err
		}
		inv := invocation{flags: &f, config: config, command: command}
		for _, s := range scenarios {
			s.Spec.Compare.Ignore = append(s.Spec.Compare.Ignore, config.Ignore...)
			inv.inputs = append(inv.inputs, s.Source.File)
		}
		inv.carry = func(ctx context.Context, options campaign.Options) (*result.Report, error) {
			return campaign.Run(ctx, scenarios, options)
		}
		return inv.perform(cmd, parts)
	}
	return cmd
}
