package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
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
		if check("binaries", result.ExitInconclusive, func() (string, error) { return envtest.Assets(cmd.Context(), notice) }) {
			check("API server", result.ExitInconclusive, func() (string, error) { return tryServer(cmd.Context(), parts) })
		}
		if engine, err := parts.Engine(cmd.Context()); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "ok   container engine: %s answers\n", engine)
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "note container engine (only for --cluster kind): %s\n", reports.Printable(err.Error()))
		}
		check("settings", result.ExitBadInput, f.checkConfig)
		return exitError{status: status}
	}
	return cmd
}

func tryServer(ctx context.Context, parts Parts) (string, error) {
	provider := envtest.New(envtest.Options{Etcd: parts.Etcd})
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

func (f *flags) checkConfig() (string, error) {
	config, err := f.loadConfig()
	if err != nil || config.Kind == "" {
		return "no " + project.FileName + " here; reconverge init writes one", err
	}
	override(config, project.Config{})
	if len(config.Manifests) > 0 {
		if _, err := loadExploration(config, 0); err != nil {
			return "", err
		}
	}
	if len(config.Command) == 0 {
		return "its files load, and it names no command", nil
	}
	_, err = f.launcher(nil, config)
	return "its files load, and its command is there", err
}
