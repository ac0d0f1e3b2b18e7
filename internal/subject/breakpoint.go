package subject

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/proc"
)

// breakpointPoll is how often a waiting run looks whether a debugger has stopped its controller.
const breakpointPoll = 200 * time.Millisecond

// errEndedAfterBreakpoint is no crash: a controller that was stopped may have lost its Lease, or been ended by its debugger.
var errEndedAfterBreakpoint = errors.New("the controller ended after a debugger had stopped it, so the run says nothing of it")

// stopwatch tells the time less what was spent at breakpoints. A nil one tells real time.
type stopwatch struct {
	mu        sync.Mutex
	lost      time.Duration
	stoppedAt time.Time
}

func (s *stopwatch) now() time.Time {
	if s == nil {
		return time.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.stoppedAt, time.Now()).Add(-s.lost)
}

func (s *stopwatch) stop() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stoppedAt = time.Now()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.lost, s.stoppedAt = s.lost+time.Since(s.stoppedAt), time.Time{}
	}
}

// isAtBreakpoint also counts a stop by another's signal, which is how some debuggers show. Before the
// first request that is more likely a program that waits for the terminal.
func (p *process) isAtBreakpoint(load proc.Load) bool {
	return load.Traced || load.Stopped && !p.paused && p.contacted(p.Tap.Status())
}

// sitOutBreakpoints returns once no replica is at a breakpoint. Meanwhile the cluster works and the controller's clock stands.
func (p *process) sitOutBreakpoints(ctx context.Context) error {
	if p.lookedForBreakpoint = time.Now(); p.Time != nil {
		return nil // Its timekeeper gives way to the real clock.
	}
	for _, r := range p.running() {
		if !p.isAtBreakpoint(r.child.Load()) {
			continue
		}
		p.note(r, "is at a breakpoint, and its time stands still")
		r.debugged = true
		resume, err := p.stopwatch.stop(), error(nil)
		for err == nil && p.isAtBreakpoint(r.child.Load()) {
			if err = proc.Sleep(ctx, breakpointPoll); err == nil {
				_, err = p.Work(ctx)
			}
		}
		resume()
		if err != nil {
			return err
		}
		p.note(r, "goes on")
		p.Tap.Active()
	}
	return nil
}

// Processes implements [Local].
func (p *process) Processes() (ids []int) {
	for _, r := range p.running() {
		if id := r.child.Load().Innermost; id != 0 {
			ids = append(ids, id)
		}
	}
	return ids
}
