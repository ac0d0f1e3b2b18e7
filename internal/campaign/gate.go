package campaign

import (
	"context"
	"sync"
	"time"
)

// runsPerServer is about how many runs cost as much as the start of a server.
const runsPerServer = 12

// timePerServer is that for runs on a virtual clock, by the time that they have taken.
const timePerServer = 1500 * time.Millisecond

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
	// isVirtual says that no run waits, and took is the time that all have taken.
	isVirtual bool
	took      time.Duration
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
	for ctx.Err() == nil && (g.running >= g.jobs || g.isBusy(p) || p == ordinary && g.urgentsWaiting > 0) {
		g.changed.Wait()
	}
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	g.running++
	g.busy++
	wait = sync.OnceFunc(func() { g.update(func() { g.busy-- }) })
	began := time.Now()
	return wait, func() {
		wait()
		g.update(func() { g.running, g.ended, g.took = g.running-1, g.ended+1, g.took+time.Since(began) })
	}, nil
}

func (g *gate) isBusy(p priority) bool {
	if g.isVirtual {
		return g.busy >= min(1+int(g.took/timePerServer), g.maxBusy)
	}
	return p < immediate && g.busy >= g.maxBusy+g.ended/runsPerServer
}

func (g *gate) setVirtual(isVirtual bool) { g.update(func() { g.isVirtual = isVirtual }) }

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
