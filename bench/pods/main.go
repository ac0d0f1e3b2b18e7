// Command pods times one run with a StatefulSet of three Pods: marked ready, with real workloads, and on kind.
// Run it from the repository's root, after make build.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/kindsuite"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

type contender struct {
	name      string
	pool      *cluster.Pool
	workloads scenario.Workloads
	took      []time.Duration
}

func main() {
	rounds := flag.Int("rounds", 9, "how many runs each contender makes")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compare(ctx, max(1, *rounds))
	stop()
	proc.Cleanup()
	if err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, rounds int) error {
	scenarios, err := scenariofile.Load("bench/pods/scenario.yaml")
	if err != nil {
		return err
	}
	provider := testenv.Provider()
	defer provider.Close()
	bare := cluster.NewPool(provider, 1)
	defer bare.Close()
	contenders := []*contender{{name: "ready", pool: bare, workloads: scenario.WorkloadsReady}, {name: "real", pool: bare, workloads: scenario.WorkloadsReal}}
	if err := race(ctx, scenarios[0].Spec, rounds, contenders...); err != nil {
		return err
	}
	// kind comes last, since an idle cluster would slow the others.
	if _, err := kind.FindEngine(ctx); err != nil {
		log.Print("kind is left out: ", err)
	} else {
		nodes, err := kindsuite.Start(ctx, "", func(text string) { log.Print(text) })
		if err != nil {
			return err
		}
		defer nodes.Close()
		onKind := &contender{name: "kind", pool: kindsuite.NewPool(nodes), workloads: scenario.WorkloadsReal}
		defer onKind.pool.Close()
		if err := race(ctx, scenarios[0].Spec, rounds, onKind); err != nil {
			return err
		}
		contenders = append(contenders, onKind)
	}
	fmt.Println("| Workloads | Median run | × ready | × real |\n|---|---|---|---|")
	for _, c := range contenders {
		fmt.Printf("| %s | %.2f s | %.1f | %.1f |\n", c.name, c.median(), c.median()/contenders[0].median(), c.median()/contenders[1].median())
	}
	return nil
}

// race has the contenders take turns. The first round, which starts the server, does not count.
func race(ctx context.Context, spec scenario.Spec, rounds int, contenders ...*contender) error {
	for round := range rounds + 1 {
		for _, c := range contenders {
			began := time.Now()
			if err := c.runAndClean(ctx, spec); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if round > 0 {
				c.took = append(c.took, time.Since(began))
			}
		}
	}
	return nil
}

func (c *contender) runAndClean(ctx context.Context, spec scenario.Spec) error {
	server, err := c.pool.AcquireFor(ctx, c.workloads)
	if err != nil {
		return err
	}
	defer c.pool.Release(server)
	spec.Workloads = c.workloads
	seen, err := run.Run(ctx, server, spec, run.Options{Launcher: subject.Command{Args: []string{"bin/quirk", "plain"}}, Within: 2 * time.Minute})
	if err != nil {
		return err
	}
	if len(seen.End.Misses) > 0 {
		return fmt.Errorf("the run failed: %v", seen.End.Misses)
	}
	return server.Cleaner.Reset(ctx)
}

func (c *contender) median() float64 {
	return slices.Sorted(slices.Values(c.took))[len(c.took)/2].Seconds()
}
