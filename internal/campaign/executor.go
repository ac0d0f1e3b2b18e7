package campaign

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
)

// Executor makes runs. It is called concurrently.
type Executor interface {
	Site() cluster.Site
	Execute(context.Context, Job) (*judge.Observation, error)
	Close()
}

// Job is one execution of a flat spec.
type Job struct {
	Spec scenario.Spec
	run.Options
	// Shared, if set, is what it has in common with live runs. Live says that it is to be one.
	Shared *run.Shared
	Live   bool
}

var errServerDied = errors.New("the API server died during the run, and was replaced")

// noServer is the error of a machine on which no run can be made.
type noServer struct{ error }

// clusters makes runs on a pool's servers, and keeps their controllers up between the runs that can share one.
type clusters struct {
	*cluster.Pool
	// width is how many servers are to be in use, the idle ones included.
	width     func() int
	gotServer func()

	mu    sync.Mutex
	freed *sync.Cond
	idle  []*liveCluster
	lent  int
}

type liveCluster struct {
	*run.Live
	server *cluster.Cluster
	shared *run.Shared
}

func newClusters(pool *cluster.Pool, width func() int, gotServer func()) *clusters {
	c := &clusters{Pool: pool, width: width, gotServer: gotServer}
	c.freed = sync.NewCond(&c.mu)
	return c
}

func (c *clusters) Execute(ctx context.Context, job Job) (seen *judge.Observation, err error) {
	on := c.lend(job)
	defer c.giveBack(on)
	if on.server == nil {
		if on.server, err = c.AcquireFor(ctx, job.Spec.Workloads); err != nil {
			return nil, noServer{err}
		}
		c.gotServer()
	}
	if !job.Live {
		if seen, on.Live, err = run.RunAndStayUp(ctx, on.server, job.Spec, job.Shared, job.Options); ctx.Err() == nil && !on.server.Alive(ctx) {
			return nil, errServerDied
		}
		return seen, err
	}
	if on.Live == nil {
		if on.Live, err = run.StartLive(ctx, on.server, job.Shared, job.Options); err != nil {
			return nil, err
		}
	}
	return on.Run(ctx, job.Spec, job.Options)
}

// lend returns an idle cluster that fits a live job, if there is one. Otherwise it leaves room for a clean server.
func (c *clusters) lend(job Job) *liveCluster {
	var evicted []*liveCluster
	defer func() { c.end(evicted...) }()
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.lent >= c.width() {
		c.freed.Wait()
	}
	c.lent++
	c.freed.Broadcast() // The width may have grown.
	if at := slices.IndexFunc(c.idle, func(idle *liveCluster) bool { return job.Live && idle.shared == job.Shared }); at >= 0 {
		on := c.idle[at]
		c.idle = slices.Delete(c.idle, at, at+1)
		return on
	}
	excess := min(max(len(c.idle)+c.lent-c.width(), 1-c.Spare(), 0), len(c.idle))
	evicted, c.idle = c.idle[:excess], slices.Clone(c.idle[excess:])
	return &liveCluster{shared: job.Shared}
}

func (c *clusters) giveBack(on *liveCluster) {
	stays := on.Live != nil && on.IsReusable() && c.Spare() >= 0
	if !stays {
		c.end(on)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lent--; stays {
		c.idle = append(c.idle, on)
	}
	c.freed.Broadcast()
}

func (c *clusters) end(all ...*liveCluster) {
	for _, on := range all {
		if on.Live != nil {
			on.Close()
		}
		if on.server != nil {
			c.Release(on.server)
		}
	}
}

// Close leaves the pool open.
func (c *clusters) Close() { c.end(c.idle...) }
