package clock

import (
	"cmp"
	"errors"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/proc"
)

// headStart keeps the monotonic clock ahead of the kernel's, which would otherwise end waits too early.
const headStart = 30 * 24 * time.Hour

type virtual struct {
	// timeOfDay is the stub's offset for that clock, and toMonotonic leads from there to the other's.
	timeOfDay   atomic.Int64
	toMonotonic int64

	mu    sync.Mutex
	trees []*tree
	late  []*proc.Process
	dials []*Dial
}

// New returns a clock that shows the given time.
func New(start time.Time) (Clock, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	return newVirtual(start), nil
}

func newVirtual(start time.Time) *virtual {
	now := monotonic()
	v := &virtual{toMonotonic: int64(now+headStart) - start.UnixNano()}
	v.timeOfDay.Store(start.UnixNano() - int64(now>>crawl))
	return v
}

func (v *virtual) Now() time.Time { return time.Unix(0, int64(monotonic()>>crawl)+v.timeOfDay.Load()) }

func (v *virtual) offsets() (all, timeOfDay offsets) {
	day := v.timeOfDay.Load()
	timeOfDay[unix.CLOCK_REALTIME], timeOfDay[unix.CLOCK_REALTIME_COARSE] = day, day
	all = timeOfDay
	for _, id := range []int{unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME} {
		all[id] = day + v.toMonotonic
	}
	return all, timeOfDay
}

func (v *virtual) Host() proc.Host {
	return func(cmd *exec.Cmd) (func(*proc.Process), error) {
		t := &tree{}
		started, err := t.host(cmd)
		return func(root *proc.Process) {
			v.mu.Lock()
			defer v.mu.Unlock()
			t.offsets, _ = v.offsets()
			if started(root); root != nil {
				v.trees = append(v.trees, t)
			}
		}, err
	}
}

func (v *virtual) Advance(span time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.timeOfDay.Add(int64(span))
	v.show((*tree).set)
}

func (v *virtual) Jump(span time.Duration, late ...*proc.Process) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.timeOfDay.Add(int64(span))
	v.late = append(v.late, late...)
	v.show((*tree).jump)
}

func (v *virtual) CatchUp() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.late) == 0 {
		return false
	}
	v.late = nil
	v.show((*tree).jump)
	return true
}

func (v *virtual) show(set func(*tree, offsets)) {
	all, timeOfDay := v.offsets()
	for _, d := range v.dials {
		d.tree.set(timeOfDay)
	}
	for _, t := range v.trees {
		if !slices.Contains(v.late, t.root) {
			set(t, all)
		}
	}
}

func (v *virtual) Look() Sight {
	v.mu.Lock()
	defer v.mu.Unlock()
	sight, threads := Sight{Blocked: true, NextTimer: never}, map[*tree][]proc.Thread{}
	v.trees = slices.DeleteFunc(v.trees, func(t *tree) bool {
		hasEnded := t.root.Finished()
		blocked, next, unfit := t.look()
		// One that has just ended is not blocked either, so that its owner gets to see that first.
		sight.Unfit, sight.Blocked, sight.NextTimer = cmp.Or(sight.Unfit, unfit), sight.Blocked && blocked != nil && !hasEnded, min(sight.NextTimer, next)
		threads[t] = blocked
		return hasEnded
	})
	if !sight.Blocked {
		return sight
	}
	for t, blocked := range threads {
		sight.Stopped = sight.Stopped || slices.ContainsFunc(blocked, func(thread proc.Thread) bool { return thread.State == 'T' })
		for _, pid := range processesOf(blocked) {
			sockets, err := socketsOf(pid)
			if !errors.Is(err, errGone) {
				sight.Unfit = cmp.Or(sight.Unfit, err)
			}
			for _, socket := range sockets {
				socket.Of = t.root
				sight.Sockets = append(sight.Sockets, socket)
			}
		}
	}
	// A thread that has been looked at may have been woken by one that had not.
	for t, blocked := range threads {
		sight.Blocked = sight.Blocked && slices.Equal(t.root.Load().Threads, blocked)
	}
	return sight
}

func (v *virtual) Lead(d *Dial) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.dials = append(v.dials, d)
	v.show((*tree).set)
}

func (v *virtual) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, d := range v.dials {
		d.tree.set(offsets{})
	}
	v.dials = nil
}

// Dial is the time of day of a process that keeps its own timers. The zero value shows the kernel's.
type Dial struct{ tree tree }

// Host is for the one process, as [proc.Spec.Host]. It is nil where there is no virtual clock.
func (d *Dial) Host() proc.Host {
	if Check() != nil {
		return nil
	}
	return d.tree.host
}
