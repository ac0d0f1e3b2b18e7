package campaign

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// runsPerServer is about how many runs cost as much as the start of a server.
const runsPerServer = 12

const (
	// timePerServer is that for runs on a virtual clock, by the time that they have taken.
	timePerServer = 15 * time.Second
	// shortRun is the mean time below which those leave a CPU idle now and then. Longer ones get one server for each CPU.
	shortRun = time.Second
)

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
	mu            sync.Mutex
	changed       *sync.Cond
	jobs, maxBusy int
	running, busy int
	ended         int
	// waiting is in the order of admission: by priority, and then by arrival.
	waiting []*priority
	// isVirtual says that no run waits, and took is the time that all have taken.
	isVirtual bool
	took      time.Duration
	// atFirst is how many of those go at once from the start.
	atFirst int
}

func newGate(jobs, maxBusy int) *gate {
	g := &gate{jobs: jobs, maxBusy: maxBusy, atFirst: 1}
	g.changed = sync.NewCond(&g.mu)
	return g
}

// enter waits for a turn. The run calls wait when it no longer needs a CPU, and leave at its end.
func (g *gate) enter(ctx context.Context, p priority) (wait, leave func(), err error) {
	defer context.AfterFunc(ctx, func() { g.update(func() {}) })()
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.changed.Broadcast()
	g.waiting = slices.Insert(g.waiting, sort.Search(len(g.waiting), func(i int) bool { return *g.waiting[i] < p }), &p)
	defer func() { g.waiting = slices.DeleteFunc(g.waiting, func(other *priority) bool { return other == &p }) }()
	for ctx.Err() == nil && (g.running >= g.jobs || g.isBusy(p) || g.waiting[0] != &p) {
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
		return g.busy >= g.virtualWidth()
	}
	return p < immediate && g.busy >= g.maxBusy+g.ended/runsPerServer
}

func (g *gate) virtualWidth() int {
	most := g.maxBusy
	if g.took > time.Duration(g.ended)*shortRun {
		most = max(1, g.maxBusy/2)
	}
	return min(g.atFirst+int(g.took/timePerServer), most)
}

// width is how many planned runs are worth taking up at once. More would wait here, and lose the order of their queue.
func (g *gate) width() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isVirtual {
		return min(g.virtualWidth(), g.jobs)
	}
	return g.jobs
}

func (g *gate) setVirtual(isVirtual bool) { g.update(func() { g.isVirtual = isVirtual }) }

// expectMany says that the plan is long enough to give each CPU a server.
func (g *gate) expectMany() { g.update(func() { g.atFirst = max(g.atFirst, g.maxBusy/2) }) }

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
