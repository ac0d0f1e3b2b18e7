package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
	"github.com/reconverge/reconverge/reports"
)

func newDoctor(parts Parts) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can run an API server, and that the project's settings work",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&f.config, "config", "", "check `FILE` (default "+project.FileName+", if it is there)")
	f.install.register(cmd)
	f.cluster.version.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.install.validate(cmd); err != nil {
			return err
		}
		status := result.ExitPassed
		check := func(what string, failStatus int, do func() (string, error)) bool {
			verdict := "ok  "
			detail, err := do()
			if err != nil {
				verdict, detail, status = "FAIL", err.Error(), failStatus
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s\n", verdict, what, reports.Printable(detail))
			return err == nil
		}
		notice := func(text string) { cmd.PrintErrln(text) }
		servers := envtest.Options{Version: string(f.cluster.version), Etcd: parts.Etcd, Log: notice}
		config, unreadable := f.loadConfig()
		if unreadable == nil {
			servers.Version = cmp.Or(servers.Version, config.KubernetesVersion)
		}
		if check("binaries", result.ExitInconclusive, func() (string, error) { return servers.Assets(cmd.Context()) }) {
			check("API server", result.ExitInconclusive, func() (string, error) { return tryServer(cmd.Context(), servers) })
		}
		if engine, err := parts.Engine(cmd.Context()); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "ok   container engine: %s answers\n", engine)
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "note container engine (only for --cluster kind): %s\n", reports.Printable(err.Error()))
		}
		if err := sandbox.Check(); err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "ok   sandbox: this machine gives one")
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "note sandbox (for --install): %s\n", reports.Printable(err.Error()))
		}
		if err := clock.Check(); err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "ok   virtual clock: this machine gives one")
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "note virtual clock (runs will wait in real time): %s\n", reports.Printable(err.Error()))
		}
		var c *completer
		var spec scenario.Spec
		check("settings", result.ExitBadInput, func() (found string, err error) {
			if err = unreadable; err == nil {
				c = newCompleter(parts, &f, config, nil)
				found, spec, err = c.checkSettings()
			}
			return found, err
		})
		if len(spec.Install) > 0 {
			check("install", result.ExitBadInput, func() (string, error) {
				lines, err := describeInstall(spec)
				return c.masker(spec.Install...).Text(strings.Join(lines, "\n")), err
			})
			for _, note := range c.notes {
				fmt.Fprintf(cmd.OutOrStdout(), "note install: %s\n", reports.Printable(note.Text))
			}
		}
		return exitError{status: status}
	}
	return cmd
}

func tryServer(ctx context.Context, options envtest.Options) (string, error) {
	provider := envtest.New(options)
	defer provider.Close()
	began := time.Now()
	config, stop, err := provider.Start(ctx)
	if err != nil {
		return "", err
	}
	defer stop()
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Kubernetes %s starts in %s", version.GitVersion, time.Since(began).Round(100*time.Millisecond)), nil
}

// checkSettings returns what it found, and the spec that runs would share.
func (c *completer) checkSettings() (found string, spec scenario.Spec, err error) {
	if len(c.config.Manifests) > 0 {
		_, spec, err = c.loadExploration()
	} else {
		spec, _, err = c.loadSetup(nil)
	}
	switch {
	case err != nil:
		return "", scenario.Spec{}, err
	case c.config.Kind == "":
		return "no " + project.FileName + " here; reconverge init writes one", spec, nil
	case len(c.config.Command) == 0:
		return "its files load, and it names no command", spec, nil
	}
	_, err = c.flags.launcher(nil, c.config)
	return "its files load, and its command is there", spec, err
}
