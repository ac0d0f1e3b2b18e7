package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// maxStarting is low because a starting server takes a whole core from the runs.
const maxStarting = 2

// longStreak is how many loans of one sort of server show that the free ones of the other sort only take memory.
const longStreak = 12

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

	mu      sync.Mutex
	servers map[*Cluster]func() // Every cluster, with what stops its server.
	free    []*Cluster
	waiters []*waiter
	// starting and resetting count by isForManager, and streak the loans since the last of the other sort.
	starting, resetting, streak map[bool]int
	failure                     error // Why a cluster that cannot be replaced is of no more use.
	leftovers                   []string
}

type waiter struct {
	isForManager bool
	got          chan loan
}

type loan struct {
	cluster *Cluster
	err     error
}

// NewPool returns a pool of at most size servers. It starts them as they are needed.
func NewPool(provider Provider, size int) *Pool {
	p := &Pool{provider: provider, site: SiteOf(provider), max: max(1, size), servers: map[*Cluster]func(){}}
	p.starting, p.resetting, p.streak = map[bool]int{}, map[bool]int{}, map[bool]int{}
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
	return len(p.free) + p.resetting[false] + p.resetting[true] + p.max - len(p.servers) - len(p.waiters)
}

// Acquire waits for a clean, live cluster, which the caller must Release.
func (p *Pool) Acquire(ctx context.Context) (*Cluster, error) { return p.AcquireFor(ctx, "") }

// AcquireFor is Acquire for a run with the given workloads.
func (p *Pool) AcquireFor(ctx context.Context, workloads scenario.Workloads) (*Cluster, error) {
	for tries := 0; ; tries++ {
		if tries == maxRelapses && !p.site.isBare() {
			return nil, errors.New("the cluster does not stay clean: something keeps writing to it")
		}
		c, err := p.next(ctx, workloads == scenario.WorkloadsReal && p.site.Manager != nil)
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

func (p *Pool) next(ctx context.Context, isForManager bool) (*Cluster, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter{isForManager, make(chan loan, 1)}
	p.update(func() { p.waiters = append(p.waiters, w) })
	select {
	case got := <-w.got:
		return got.cluster, got.err
	case <-p.ctx.Done():
		return nil, errPoolClosed
	case <-ctx.Done():
		p.update(func() { p.withdraw(w) })
		return nil, ctx.Err()
	}
}

func (p *Pool) withdraw(w *waiter) {
	p.waiters = slices.DeleteFunc(p.waiters, func(other *waiter) bool { return other == w })
	if len(w.got) > 0 {
		if got := <-w.got; got.cluster != nil {
			p.free = append(p.free, got.cluster)
		}
	}
}

// Release resets a cluster in the background. One that is dead or will not come clean is replaced
// if it is a bare server. Otherwise Acquire fails from then on.
func (p *Pool) Release(c *Cluster) {
	p.update(func() {
		if p.ctx.Err() == nil {
			p.resetting[c.isForManager]++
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
	coming := map[bool]int{false: p.starting[false] + p.resetting[false], true: p.starting[true] + p.resetting[true]}
	for _, w := range slices.Clone(p.waiters) {
		starting := p.starting[false] + p.starting[true]
		switch fit := p.lastFree(w.isForManager); {
		case p.failure != nil:
			p.serve(w, loan{err: p.failure})
		case fit >= 0:
			p.lend(w, fit)
		case coming[w.isForManager] > 0:
			coming[w.isForManager]--
		case starting >= maxStarting:
		case len(p.servers)+starting < p.max:
			p.startFor(w, func() {})
		case len(p.free) > 0:
			p.startFor(w, p.retire(0))
		}
	}
}

// lastFree finds the latest used of a sort, which is likeliest to have the right CRDs.
func (p *Pool) lastFree(isForManager bool) int {
	for i, c := range slices.Backward(p.free) {
		if c.isForManager == isForManager {
			return i
		}
	}
	return -1
}

func (p *Pool) lend(w *waiter, free int) {
	p.serve(w, loan{cluster: p.free[free]})
	p.free = slices.Delete(p.free, free, free+1)
	p.streak[w.isForManager]++
	p.streak[!w.isForManager] = 0
	if unused := p.lastFree(!w.isForManager); unused >= 0 && p.streak[w.isForManager] >= longStreak {
		p.work.Go(p.retire(unused))
	}
}

func (p *Pool) serve(w *waiter, l loan) {
	w.got <- l
	p.waiters = slices.DeleteFunc(p.waiters, func(other *waiter) bool { return other == w })
}

// retire takes a free cluster out of the pool, and returns what stops its server.
func (p *Pool) retire(free int) (stop func()) {
	c := p.free[free]
	stop, p.free = p.servers[c], slices.Delete(p.free, free, free+1)
	delete(p.servers, c)
	return stop
}

func (p *Pool) startFor(w *waiter, makeRoom func()) {
	p.starting[w.isForManager]++
	p.work.Go(func() {
		makeRoom()
		p.start(w.isForManager)
	})
}

func (p *Pool) start(isForManager bool) {
	c, stop, err := p.connect(isForManager)
	if errors.Is(err, errNoInventory) && p.site.isBare() && p.ctx.Err() == nil { // It has died since it was ready.
		c, stop, err = p.connect(isForManager)
	}
	p.update(func() {
		p.starting[isForManager]--
		if err == nil {
			p.servers[c], p.free = stop, append(p.free, c)
		} else if i := slices.IndexFunc(p.waiters, func(w *waiter) bool { return w.isForManager == isForManager }); i >= 0 {
			p.serve(p.waiters[i], loan{err: err})
		}
	})
}

func (p *Pool) connect(isForManager bool) (*Cluster, func(), error) {
	start := p.provider.Start
	if isForManager {
		start = p.site.Manager.StartForManager
	}
	cfg, stop, err := start(p.ctx)
	if err != nil {
		return nil, nil, err
	}
	c, err := ConnectTo(p.ctx, cfg, p.site)
	if err != nil {
		stop()
		return nil, nil, fmt.Errorf("%w: %w", errNoInventory, err)
	}
	c.isForManager = isForManager
	return c, func() { c.Close(); stop() }, nil
}

func (p *Pool) reset(c *Cluster) {
	err := c.Cleaner.Clean(p.ctx)
	isReplaced := err != nil && p.site.isBare()
	if isReplaced {
		p.mu.Lock()
		stop := p.servers[c]
		p.mu.Unlock()
		stop()
	}
	p.update(func() {
		switch p.resetting[c.isForManager]--; {
		case err == nil:
			p.free = append(p.free, c)
		case isReplaced:
			delete(p.servers, c)
		case p.ctx.Err() == nil: // Close finishes a reset that it has cut short.
			p.failure = err
		}
	})
}
