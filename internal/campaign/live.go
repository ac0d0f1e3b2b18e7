package campaign

import (
	"context"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
)

// liveClusters lends out the pool's servers, and keeps their controllers up between the runs that can share one.
type liveClusters struct {
	pool *cluster.Pool
	// width is how many servers are to be in use, the idle ones included.
	width func() int

	mu   sync.Mutex
	idle []*liveCluster
	lent int
}

type liveCluster struct {
	*run.Live
	server   *cluster.Cluster
	scenario string
}

// lend returns an idle cluster of the scenario, if there is one. Otherwise it leaves room for a clean server.
func (l *liveClusters) lend(scenarioName string, wantsLive bool) (live *liveCluster) {
	l.mu.Lock()
	l.lent++
	at := slices.IndexFunc(l.idle, func(idle *liveCluster) bool { return wantsLive && idle.scenario == scenarioName })
	var evicted []*liveCluster
	if at >= 0 {
		live = l.idle[at]
		l.idle = slices.Delete(l.idle, at, at+1)
	} else {
		excess := min(max(len(l.idle)+l.lent-l.width(), 1-l.pool.Spare(), 0), len(l.idle))
		evicted, l.idle = l.idle[:excess], slices.Clone(l.idle[excess:])
	}
	l.mu.Unlock()
	l.end(evicted...)
	return live
}

// giveBack ends a loan. live is nil unless it is fit for another run.
func (l *liveClusters) giveBack(live *liveCluster) {
	l.mu.Lock()
	if l.lent--; live != nil && l.pool.Spare() >= 0 {
		l.idle, live = append(l.idle, live), nil
	}
	l.mu.Unlock()
	l.end(live)
}

func (l *liveClusters) end(all ...*liveCluster) {
	for _, live := range all {
		if live != nil {
			live.Close()
			l.pool.Release(live.server)
		}
	}
}

func (l *liveClusters) close() { l.end(l.idle...) }

// runLive makes a run on a live cluster. That stays up unless the run has spoilt it, or casts doubt on it.
func (c *campaign) runLive(ctx context.Context, name string, spec scenario.Spec, req request) (seen *judge.Observation, err error) {
	live := c.live.lend(name, true)
	defer func() {
		if live == nil || err == nil && !req.trusts(seen) || !live.IsReusable() {
			c.live.end(live)
			live = nil
		}
		c.live.giveBack(live)
	}()
	if live == nil {
		if live, err = c.startLive(ctx, name, req); err != nil {
			return nil, err
		}
	}
	return live.Run(ctx, spec, req.Options)
}

func (c *campaign) startLive(ctx context.Context, name string, req request) (*liveCluster, error) {
	server, err := c.acquire(ctx, req)
	if err != nil {
		return nil, err
	}
	var shared *run.Shared
	c.withKnowledge(name, func(k *knowledge) { shared = k.shared })
	live, err := run.StartLive(ctx, server, shared, req.Options)
	if err != nil {
		c.Pool.Release(server)
		return nil, err
	}
	return &liveCluster{live, server, name}, nil
}

// runCold makes a run on a clean cluster, with a fresh controller. That stays up if live runs can use it.
func (c *campaign) runCold(ctx context.Context, name string, spec scenario.Spec, req request) (seen *judge.Observation, err error) {
	c.live.lend(name, false)
	server, err := c.acquire(ctx, req)
	if err != nil {
		c.live.giveBack(nil)
		return nil, err
	}
	var live *run.Live
	if shared := c.sharedWith(name, spec); shared != nil {
		seen, live, err = run.RunAndStayUp(ctx, server, spec, shared, req.Options)
	} else {
		seen, err = run.Run(ctx, server, spec, req.Options)
	}
	if ctx.Err() == nil && !server.Alive(ctx) {
		seen, err = nil, errServerDied
	}
	if live != nil {
		c.live.giveBack(&liveCluster{live, server, name})
	} else {
		c.Pool.Release(server)
		c.live.giveBack(nil)
	}
	return seen, err
}

func (c *campaign) acquire(ctx context.Context, req request) (*cluster.Cluster, error) {
	acquire := c.Pool.Acquire
	if req.repeats {
		acquire = c.Pool.AcquireFirst
	}
	server, err := acquire(ctx)
	if err == nil {
		c.hasBegun.Do(func() { c.phase("running") })
	} else if ctx.Err() == nil { // A repeat that is called off while it waits for a server ends nothing else.
		c.abort(err)
	}
	return server, err
}
