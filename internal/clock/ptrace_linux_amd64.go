package clock

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	errGone     = errors.New("the thread has ended")
	errDebugger = errors.New("a debugger is attached")
	hasTracer   = regexp.MustCompile(`\nTracerPid:\s+[1-9]`)
)

// tracee is a thread for the moment that it is traced.
type tracee struct {
	pid, tid int
	// isChild says that its process is this program's child, whose end is for another to collect.
	isChild bool
}

// stop is why a tracee stands still.
type stop struct{ signal, event int }

// whileStopped seizes the thread, calls seized, and calls use once the thread has stopped.
func (t tracee) whileStopped(seized func(), use func(tid int, why stop) error) error {
	// A tracer is a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := ptrace(unix.PTRACE_SEIZE, t.tid, unix.PTRACE_O_TRACEEXEC); err != nil {
		seized()
		return t.whyRefused(err)
	}
	seized()
	_ = ptrace(unix.PTRACE_INTERRUPT, t.tid, 0) // If an exec has renamed the thread, that stops it.
	tid, why, err := t.awaitStop()
	if err != nil {
		return err
	}
	err = use(tid, why)
	if why.event != 0 {
		why.signal = 0
	}
	if ptrace(unix.PTRACE_DETACH, tid, why.signal) != nil {
		// It was killed meanwhile.
		t.tid = tid
		_, _, err = t.awaitStop()
	}
	return err
}

func (t tracee) whyRefused(err error) error {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/status", t.pid, t.tid))
	switch {
	case errors.Is(err, unix.ESRCH) || hasEnded(t.pid, t.tid):
		return errGone
	case hasTracer.Match(status):
		return errDebugger
	}
	return fmt.Errorf("ptrace is refused: %w", err)
}

// hasEnded is true of a thread on its way out too, which has no memory left.
func hasEnded(pid, tid int) bool {
	program, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/cmdline", pid, tid))
	return len(program) == 0
}

// childInfo is siginfo_t as waitid fills it.
type childInfo struct {
	_, _, code, _  int32
	pid, _, status int32
	_              [100]byte
}

// awaitStop polls for a thread that is not the first: an exec gives it that one's ID, and wakes nobody who waits for the old.
func (t tracee) awaitStop() (tid int, why stop, err error) {
	const trapped = 4
	tid, options := t.tid, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT|unix.WALL
	if t.tid != t.pid {
		options |= unix.WNOHANG
	}
	for pause := 20 * time.Microsecond; ; {
		var info childInfo
		err := unix.Waitid(unix.P_PID, tid, (*unix.Siginfo)(unsafe.Pointer(&info)), options, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil && tid != t.pid:
			tid = t.pid
		case err != nil:
			return 0, why, errGone
		case info.pid == 0:
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(pause))), nil) // Go's own sleep lasts a millisecond.
			pause = min(2*pause, time.Millisecond)
		case info.code == trapped:
			return tid, stop{int(info.status & 0xff), int(info.status >> 8)}, nil
		default:
			if tid != t.pid || !t.isChild {
				_, _ = unix.Wait4(tid, nil, unix.WALL|unix.WNOHANG, nil) // Its parent is told only after its tracer.
			}
			return 0, why, errGone
		}
	}
}

func ptrace(request, tid, data int) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(tid), 0, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}
