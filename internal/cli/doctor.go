package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
	"github.com/reconverge/reconverge/reports"
)

func newDoctor(parts Parts) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can run an API server, and that the server takes the project's files",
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
		var pool *cluster.Pool
		if check("binaries", result.ExitInconclusive, func() (string, error) { return servers.Assets(cmd.Context()) }) {
			provider := envtest.New(servers)
			defer provider.Close()
			started := cluster.NewPool(provider, 1)
			defer started.Close()
			if check("API server", result.ExitInconclusive, func() (string, error) { return tryServer(cmd.Context(), started) }) {
				pool = started
			}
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
		if unreadable != nil {
			check("settings", result.ExitBadInput, func() (string, error) { return "", unreadable })
		} else {
			examination := examination{completer: newCompleter(parts, &f, config, nil), pool: pool, out: cmd.OutOrStdout()}
			examination.check = func(what string, do func() (string, error)) bool { return check(what, result.ExitBadInput, do) }
			examination.examine(cmd.Context())
		}
		return exitError{status: status}
	}
	return cmd
}

func tryServer(ctx context.Context, pool *cluster.Pool) (string, error) {
	began := time.Now()
	server, err := pool.Acquire(ctx)
	if err != nil {
		return "", err
	}
	defer pool.Release(server)
	client, err := discovery.NewDiscoveryClientForConfig(server.Config())
	if err != nil {
		return "", err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Kubernetes %s starts in %s", version.GitVersion, time.Since(began).Round(100*time.Millisecond)), nil
}
