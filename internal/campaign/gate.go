package campaign

import (
	"context"
	"sync"
)

// runsPerServer is about how many runs cost as much as the start of a server.
const runsPerServer = 12

// priority orders the runs that wait at the gate.
type priority int

const (
	ordinary priority = iota
	// urgent runs go before ordinary ones.
	urgent
	// immediate runs also go while the CPUs are taken: they will mostly wait, and a finding waits for them.
	immediate
)

// gate admits runs. It bounds all runs by the jobs, and those that need a CPU by a number that
// starts lower. So a server is added only to overlap waiting, or once the plan is long enough to pay for it.
type gate struct {
	mu             sync.Mutex
	changed        *sync.Cond
	jobs, maxBusy  int
	running, busy  int
	ended          int
	urgentsWaiting int
}

func newGate(jobs, maxBusy int) *gate {
	g := &gate{jobs: jobs, maxBusy: maxBusy}
	g.changed = sync.NewCond(&g.mu)
	return g
}

// enter waits for a turn. The run calls wait when it no longer needs a CPU, and leave at its end.
func (g *gate) enter(ctx context.Context, p priority) (wait, leave func(), err error) {
	defer context.AfterFunc(ctx, func() { g.update(func() {}) })()
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.changed.Broadcast()
	if p > ordinary {
		g.urgentsWaiting++
		defer func() { g.urgentsWaiting-- }()
	}
	for ctx.Err() == nil && (g.running >= g.jobs || p < immediate && g.busy >= g.maxBusy+g.ended/runsPerServer || p == ordinary && g.urgentsWaiting > 0) {
		g.changed.Wait()
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	g.running++
	g.busy++
	wait = sync.OnceFunc(func() { g.update(func() { g.busy-- }) })
	return wait, func() { wait(); g.update(func() { g.running, g.ended = g.running-1, g.ended+1 }) }, nil
}

// narrow admits one run at a time from now on, and reports whether that is new.
func (g *gate) narrow() (narrowed bool) {
	g.update(func() { narrowed, g.jobs = g.jobs > 1, 1 })
	return narrowed
}

func (g *gate) isNarrow() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.jobs == 1
}

func (g *gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	g.changed.Broadcast()
}
