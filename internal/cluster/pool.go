package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// maxStarting is low because a starting server takes a whole core from the runs.
const maxStarting = 2

// maxRelapses is how often in a row a cluster that cannot be replaced may be found unclean after a reset.
const maxRelapses = 10

var (
	errPoolClosed  = errors.New("the pool of clusters is closed")
	errNoInventory = errors.New("cannot use the cluster")
)

// Provider starts API servers.
type Provider interface {
	// Start returns an administrator's access to a ready server, which runs until stop.
	Start(ctx context.Context) (cfg *rest.Config, stop func(), err error)
}

// Pool lends out clean clusters, each to one run at a time.
type Pool struct {
	provider Provider
	site     Site
	max      int
	ctx      context.Context
	cancel   context.CancelFunc
	work     sync.WaitGroup

	mu        sync.Mutex
	servers   map[*Cluster]func() // Every cluster, with what stops its server.
	free      []*Cluster
	waiters   []chan loan
	starting  int
	resetting int
	failure   error // Why a cluster that cannot be replaced is of no more use.
	leftovers []string
}

type loan struct {
	cluster *Cluster
	err     error
}

// NewPool returns a pool of at most size servers. It starts them as they are needed.
func NewPool(provider Provider, size int) *Pool {
	p := &Pool{provider: provider, site: SiteOf(provider), max: max(1, size), servers: map[*Cluster]func(){}}
	if p.site.Borrowed {
		p.max = 1 // There is only the one.
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Site describes the pool's clusters.
func (p *Pool) Site() Site { return p.site }

// Size is the most clusters that it has at one time.
func (p *Pool) Size() int { return p.max }

// Spare is how many more clusters could be had before one is released. It is below zero while someone waits for that.
func (p *Pool) Spare() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.free) + p.resetting + p.max - len(p.servers) - len(p.waiters)
}

// Acquire waits for a clean, live cluster, which the caller must Release.
func (p *Pool) Acquire(ctx context.Context) (*Cluster, error) {
	for tries := 0; ; tries++ {
		if tries == maxRelapses && !p.site.isBare() {
			return nil, errors.New("the cluster does not stay clean: something keeps writing to it")
		}
		c, err := p.next(ctx)
		if err != nil {
			return nil, err
		}
		// It may have died while free, or a killed controller's last write may have landed late.
		if c.Alive(ctx) && c.Cleaner.IsClean() {
			return c, nil
		}
		p.Release(c)
	}
}

func (p *Pool) next(ctx context.Context) (*Cluster, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	waiter := make(chan loan, 1)
	p.update(func() { p.waiters = append(p.waiters, waiter) })
	select {
	case got := <-waiter:
		return got.cluster, got.err
	case <-p.ctx.Done():
		return nil, errPoolClosed
	case <-ctx.Done():
		p.update(func() { p.withdraw(waiter) })
		return nil, ctx.Err()
	}
}

func (p *Pool) withdraw(waiter chan loan) {
	p.waiters = slices.DeleteFunc(p.waiters, func(other chan loan) bool { return other == waiter })
	if len(waiter) > 0 {
		if got := <-waiter; got.cluster != nil {
			p.free = append(p.free, got.cluster)
		}
	}
}

// Release resets a cluster in the background. One that is dead or will not come clean is replaced
// if it is a bare server. Otherwise Acquire fails from then on.
func (p *Pool) Release(c *Cluster) {
	p.update(func() {
		if p.ctx.Err() == nil {
			p.resetting++
			p.work.Go(func() { p.reset(c) })
		}
	})
}

// update makes a change, serves the waiters, and starts servers for those that nothing is on its way to.
func (p *Pool) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.ctx.Err() != nil {
		return
	}
	for len(p.waiters) > 0 && p.failure != nil {
		p.serve(loan{err: p.failure})
	}
	for len(p.waiters) > 0 && len(p.free) > 0 {
		last := len(p.free) - 1 // The latest used is likeliest to have the right CRDs.
		p.serve(loan{cluster: p.free[last]})
		p.free = p.free[:last]
	}
	for len(p.waiters) > p.starting+p.resetting && p.starting < maxStarting && len(p.servers)+p.starting < p.max {
		p.starting++
		p.work.Go(p.start)
	}
}

func (p *Pool) serve(l loan) {
	p.waiters[0] <- l
	p.waiters = p.waiters[1:]
}

func (p *Pool) start() {
	c, stop, err := p.connect()
	if errors.Is(err, errNoInventory) && p.site.isBare() && p.ctx.Err() == nil { // It has died since it was ready.
		c, stop, err = p.connect()
	}
	p.update(func() {
		p.starting--
		if err == nil {
			p.servers[c], p.free = stop, append(p.free, c)
		} else if len(p.waiters) > 0 {
			p.serve(loan{err: err})
		}
	})
}

func (p *Pool) connect() (*Cluster, func(), error) {
	cfg, stop, err := p.provider.Start(p.ctx)
	if err != nil {
		return nil, nil, err
	}
	c, err := ConnectTo(p.ctx, cfg, p.site)
	if err != nil {
		stop()
		return nil, nil, fmt.Errorf("%w: %w", errNoInventory, err)
	}
	return c, func() { c.Close(); stop() }, nil
}

func (p *Pool) reset(c *Cluster) {
	err := c.Cleaner.Clean(p.ctx)
	if err == nil {
		p.update(func() { p.resetting, p.free = p.resetting-1, append(p.free, c) })
		return
	}
	if !p.site.isBare() {
		p.update(func() {
			if p.resetting--; p.ctx.Err() == nil { // Close finishes a reset that it has cut short.
				p.failure = err
			}
		})
		return
	}
	p.mu.Lock()
	stop := p.servers[c]
	p.mu.Unlock()
	stop()
	p.update(func() {
		p.resetting--
		delete(p.servers, c)
	})
}
