package clock

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/proc"
)

// tree is a process and its descendants.
type tree struct {
	// mu guards the rest, and is held while a thread is traced.
	mu      sync.Mutex
	root    *proc.Process
	offsets offsets
	// programs are by process, and nil until the shim has given way and once all is over.
	programs map[int]*memory
	waits    map[int]wait
	unfit    error
}

func (t *tree) tracee(pid, tid int) tracee { return tracee{pid, tid, pid == t.root.Pid()} }

func (t *tree) note(err error) {
	if t.unfit == nil && !errors.Is(err, errGone) {
		t.unfit = err
	}
}

// adopt puts on the clock a program that has yet to take its first step.
func (t *tree) adopt(pid int) error {
	if t.programs == nil {
		t.programs = map[int]*memory{}
	}
	t.forget(pid)
	m, err := t.memoryOf(pid)
	if err == nil {
		err = m.install()
	}
	if err != nil && hasEnded(pid, pid) {
		return errGone
	}
	return err
}

// memoryOf also finds a process that has been forked. That has the stub already, and a copy of the offsets.
func (t *tree) memoryOf(pid int) (*memory, error) {
	if m := t.programs[pid]; m != nil {
		return m, nil
	}
	m, err := openMemory(pid)
	if err != nil {
		return nil, err
	}
	t.programs[pid] = m
	return m, m.set(t.offsets)
}

func (t *tree) forget(pid int) {
	if m := t.programs[pid]; m != nil {
		m.close()
		delete(t.programs, pid)
	}
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for pid := range t.programs {
		t.forget(pid)
	}
	t.programs = nil
}

func (t *tree) set(o offsets) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.write(o)
}

// jump also finds the threads that have run since the last look. The kernel ends their waits in real time,
// so one may have begun the next by the old time, and would sleep through the jump.
func (t *tree) jump(o offsets) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, isMoved := t.now(), o != t.offsets
	if t.write(o); !isMoved || t.waits == nil {
		return
	}
	for _, thread := range t.root.Load().Threads {
		if w := t.waits[thread.Tid]; thread.State != 'T' && (thread.State != 'S' || thread.Runs != w.runs) {
			w.nextBegins = &before
			t.waits[thread.Tid] = w
		}
	}
}

func (t *tree) write(o offsets) {
	t.offsets = o
	for pid, m := range t.programs {
		if m.set(o) != nil {
			t.forget(pid)
		}
	}
}

func (t *tree) now() reading {
	slowed := monotonic() >> crawl
	return reading{slowed + time.Duration(t.offsets[unix.CLOCK_MONOTONIC]), slowed + time.Duration(t.offsets[unix.CLOCK_REALTIME])}
}

// look ends the waits that are due. If there are none and every thread is blocked, it returns the threads and the time to the next.
func (t *tree) look() (blocked []proc.Thread, next time.Duration, unfit error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.programs == nil {
		return nil, 0, t.unfit
	}
	threads, now, next := t.root.Load().Threads, t.now(), never
	known, isBusy := t.waits, false
	t.waits = make(map[int]wait, len(threads))
	for _, thread := range threads {
		w, waits := t.waitOf(thread, known, now)
		switch {
		case thread.State == 'T':
		case !waits:
			isBusy = true
		case w.due <= now.monotonic:
			isBusy = true
			t.note(t.tracee(thread.Pid, thread.Tid).whileStopped(func() {}, func(tid int, _ stop) error { return w.end(tid, now, t.programs[thread.Pid]) }))
		default:
			next = min(next, w.due-now.monotonic)
		}
	}
	if isBusy {
		return nil, 0, t.unfit
	}
	return threads, next, t.unfit
}

// waitOf reports false for a thread that works, or will once the harness has.
func (t *tree) waitOf(thread proc.Thread, known map[int]wait, now reading) (_ wait, waits bool) {
	w, wasSeen := known[thread.Tid]
	if wasSeen {
		t.waits[thread.Tid] = w
	}
	if thread.State == 't' {
		t.note(errDebugger)
	}
	m, err := t.memoryOf(thread.Pid)
	if thread.State != 'S' || err != nil {
		return w, false
	}
	if !wasSeen || w.runs != thread.Runs || w.nextBegins != nil {
		c, blocked := readCall(thread.Pid, thread.Tid)
		if !blocked || c.awaitsHarness() {
			return w, false
		}
		isResumed := c.number == unix.SYS_RESTART_SYSCALL
		if isResumed {
			c = c.resumed()
		}
		if in, _, _ := c.timeout(); !isResumed || c != w.call || in >= monotonicInstant {
			w = wait{call: c, due: c.dueAt(*cmp.Or(w.nextBegins, &now), m)}
		}
		w.runs, w.nextBegins = thread.Runs, nil
		t.waits[thread.Tid] = w
	}
	return w, true
}

func processesOf(threads []proc.Thread) []int {
	pids := map[int]bool{}
	for _, thread := range threads {
		pids[thread.Pid] = true
	}
	return slices.Sorted(maps.Keys(pids))
}
