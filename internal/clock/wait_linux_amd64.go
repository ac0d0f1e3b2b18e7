package clock

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/clock/shim"
)

const (
	never = time.Duration(math.MaxInt64)
	// longest is a time-out that no run reaches.
	longest = 100 * 365 * 24 * time.Hour
	// postponed is added to the seconds of a time of day that a thread waits for, which the kernel's clock may be past.
	postponed = 1 << 34
)

// A futex's command, and the two that wait.
const futexCommand, futexWait, futexWaitBitset = 0x7f, 0, 9

// call is a system call.
type call struct {
	number int64
	args   [6]uint64
}

// wait is the call in which a thread is blocked.
type wait struct {
	call
	// runs is the thread's count when it was seen there.
	runs int64
	// due is the reading of the monotonic clock at which it ends by itself.
	due time.Duration
	// nextBegins is set for a thread that ran during a jump. It is the time before that, from which its next wait counts.
	nextBegins *reading
}

// readCall reports false for a thread that is not blocked in one.
func readCall(pid, tid int) (c call, blocked bool) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/syscall", pid, tid))
	fields := strings.Fields(string(text))
	if len(fields) <= len(c.args) {
		return c, false
	}
	c.number, _ = strconv.ParseInt(fields[0], 10, 64)
	for i := range c.args {
		c.args[i], _ = strconv.ParseUint(fields[1+i], 0, 64)
	}
	return c, true
}

// resumed returns the call that a stop has cut in two. The kernel goes on with four calls so, and keeps only their arguments.
func (c call) resumed() call {
	const private, lowestAddress = 128, 1 << 16
	switch a := c.args; {
	case a[0] < lowestAddress && a[2] > math.MaxUint32:
		c.number = unix.SYS_CLOCK_NANOSLEEP
	case a[1] == private || a[1]&^(private|shim.FutexClockRealtime) == futexWaitBitset:
		c.number = unix.SYS_FUTEX
	case a[0] >= lowestAddress && (a[1] == 0 || a[1] >= lowestAddress):
		c.number = unix.SYS_NANOSLEEP
	default:
		c.number = unix.SYS_POLL
	}
	return c
}

// awaitsHarness is true of the calls that go on once the harness has done its part, such as reading a pipe.
func (c call) awaitsHarness() bool {
	return slices.Contains([]int64{unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_WRITE, unix.SYS_WRITEV}, c.number)
}

// unit says how a call is given its time-out.
type unit int

const (
	untimed unit = iota
	milliseconds
	timeval
	timespec
	monotonicInstant
	timeOfDay
)

// timeout returns a call's argument for that, and the error with which it ends when its time is up.
func (c call) timeout() (in unit, argument uint64, result unix.Errno) {
	instant := func(isTimeOfDay bool) unit {
		return map[bool]unit{false: monotonicInstant, true: timeOfDay}[isTimeOfDay]
	}
	switch a := c.args; c.number {
	case unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT:
		return milliseconds, a[3], 0
	case unix.SYS_EPOLL_PWAIT2:
		return timespec, a[3], 0
	case unix.SYS_POLL:
		return milliseconds, a[2], 0
	case unix.SYS_PPOLL:
		return timespec, a[2], 0
	// After a time-out the caller would look at its sets, which nothing has cleared.
	case unix.SYS_SELECT:
		return timeval, a[4], unix.EINTR
	case unix.SYS_PSELECT6:
		return timespec, a[4], unix.EINTR
	case unix.SYS_NANOSLEEP:
		return timespec, a[0], 0
	case unix.SYS_RT_SIGTIMEDWAIT:
		return timespec, a[2], unix.EAGAIN
	case unix.SYS_CLOCK_NANOSLEEP:
		if a[1]&unix.TIMER_ABSTIME != 0 {
			return instant(a[0] == unix.CLOCK_REALTIME), a[2], 0
		}
		return timespec, a[2], 0
	case unix.SYS_FUTEX:
		switch a[1] & futexCommand {
		case futexWait:
			return timespec, a[3], unix.ETIMEDOUT
		case futexWaitBitset:
			return instant(a[1]&shim.FutexClockRealtime != 0), a[3], unix.ETIMEDOUT
		}
	}
	return untimed, 0, 0
}

// reading is a process's two clocks at one moment.
type reading struct{ monotonic, timeOfDay time.Duration }

// dueAt returns when a call that begins now ends by itself.
func (c call) dueAt(now reading, m *memory) time.Duration {
	in, argument, _ := c.timeout()
	if in == milliseconds && int32(argument) >= 0 {
		return now.monotonic + time.Duration(int32(argument))*time.Millisecond
	}
	if in == untimed || in == milliseconds || argument == 0 {
		return never
	}
	seconds, fraction, err := m.pair(argument)
	if in == timeOfDay && seconds >= postponed {
		seconds -= postponed
	}
	if in == timeval {
		fraction *= int64(time.Microsecond)
	}
	if err != nil || seconds > int64(2*longest/time.Second) {
		return never
	}
	switch span := time.Duration(seconds)*time.Second + time.Duration(fraction); in {
	case monotonicInstant:
		return span
	case timeOfDay:
		return now.monotonic + span - now.timeOfDay
	default:
		return now.monotonic + min(span, longest)
	}
}

// end has a stopped thread return from the wait as if its time were up, unless it has moved on.
func (w wait) end(tid int, now reading, m *memory) error {
	var r unix.PtraceRegs
	if unix.PtraceGetRegs(tid, &r) != nil {
		return errGone
	}
	const firstRestartCode, lastRestartCode = 512, 516
	errno := unix.Errno(-r.Rax)
	wasInterrupted := errno == unix.EINTR || errno >= firstRestartCode && errno <= lastRestartCode
	isSame := (int64(r.Orig_rax) == w.number || r.Orig_rax == unix.SYS_RESTART_SYSCALL) && w.args == [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9}
	in, _, result := w.timeout()
	if !wasInterrupted || !isSame || in >= monotonicInstant && w.dueAt(now, m) > now.monotonic {
		return nil
	}
	// With no number, the kernel does not start the call again.
	r.Rax, r.Orig_rax = -uint64(result), math.MaxUint64
	if unix.PtraceSetRegs(tid, &r) != nil {
		return errGone
	}
	return nil
}
