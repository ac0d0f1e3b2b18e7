// Package cli is the reconverge command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/reports"
)

// Parts are the heavy dependencies, which only the program itself links.
type Parts struct {
	// Etcd starts the built-in etcd.
	Etcd func(dir string) (url string, stop func(), err error)
	// Kind prepares a kind cluster, and does not start it.
	Kind func(context.Context, KindOptions) (Kind, error)
	// Engine names the container engine that Kind would use.
	Engine func(context.Context) (string, error)
	// Experiments carries out Chaos Mesh's experiments.
	Experiments run.Experimenter
	// Helm renders charts.
	Helm Helm
}

// exitError ends the program with a status other than that of bad input. Its error may be nil.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

// Main runs the command line, and returns the exit status.
func Main(parts Parts) int {
	defer proc.Cleanup()
	log.SetOutput(io.Discard) // Helm warns there, and quotes values.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// After the first signal, a second one ends the program at once.
	context.AfterFunc(ctx, stop)
	defer stop()
	return statusOf(untilInterrupted(ctx, newRoot(parts).ExecuteContext), os.Stderr)
}

func statusOf(err error, stderr io.Writer) int {
	if err == nil {
		return result.ExitPassed
	}
	exit := exitError{result.ExitBadInput, err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(stderr, "reconverge:", reports.Printable(exit.err.Error()))
	}
	return exit.status
}

func newRoot(parts Parts) *cobra.Command {
	root := &cobra.Command{
		Use:   "reconverge",
		Short: "Find the bugs that leave a Kubernetes controller stuck",
		Long: `Reconverge replays orderings and faults against your unmodified controller, on a
real API server, and checks that its objects converge and stay converged.

Exit status: 0 every run passed, 1 findings, 2 bad input or usage,
3 no finding but some run could not be judged.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(parts), newExplore(parts), newAccept(), newExport(), newInit(parts), newDoctor(parts), newReport())
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
