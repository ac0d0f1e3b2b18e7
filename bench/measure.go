//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/proc"
)

const shutdownGrace = 10 * time.Second

// cost is what some commands and all their descendants used.
type cost struct {
	wall, cpu time.Duration
	census
}

// measure runs the lanes to their end. Each line of output goes to overhear, if that is set.
func measure(ctx context.Context, lanes [][]command, overhear func(line string)) (cost, error) {
	// Orphans, such as a controller that a script put in the background, then count as this process's children.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return cost{}, err
	}
	cpuBefore, began := childrenCPU(), time.Now()
	survey := startSurvey()
	group, ctx := errgroup.WithContext(ctx)
	for _, lane := range lanes {
		group.Go(func() error {
			for _, c := range lane {
				if err := c.run(ctx, overhear); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	spent := cost{wall: time.Since(began), census: survey.end()}
	reapOrphans(spent.census)
	spent.cpu = childrenCPU() - cpuBefore
	return spent, err
}

func (c command) run(ctx context.Context, overhear func(string)) error {
	child, err := proc.Start(proc.Spec{Command: c.args, Dir: c.dir, Env: append(os.Environ(), c.env...), Output: overhear, KillStrays: true})
	if err != nil {
		return err
	}
	defer child.Stop(shutdownGrace)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-child.Done():
	}
	if child.ExitCode() != c.status {
		return fmt.Errorf("%v ended with %s:\n%s", c.args, child.State(), child.Tail())
	}
	return nil
}

// reapOrphans waits for the servers, which are slow to die and would be charged to the next measurement.
func reapOrphans(seen census) {
	for pid, stat := range seen.latest {
		if stat.Comm == "kube-apiserver" || stat.Comm == "etcd" {
			_, _ = syscall.Wait4(pid, nil, 0, nil) // It fails at once for one that its own parent has reaped.
		}
	}
	for {
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return
		}
	}
}

func childrenCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
