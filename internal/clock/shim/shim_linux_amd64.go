package shim

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func init() {
	if len(os.Args) > 2 && os.Args[0] == Name {
		fmt.Fprintln(os.Stderr, become(os.Args[1], os.Args[2], os.Args[3:]))
		os.Exit(127)
	}
}

// become ends in an exec, so that the command has this process's ID, signals and exit status.
// A filter belongs to a thread, and init stays on one.
func become(socket, path string, args []string) error {
	harness, _ := strconv.Atoi(socket)
	syscall.CloseOnExec(harness)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without SPEC_ALLOW, older kernels slow a filtered process down against Spectre.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("install a seccomp filter: %w", errno)
	}
	if err := unix.Sendmsg(harness, []byte{0}, unix.UnixRights(int(listener)), nil, 0); err != nil {
		return fmt.Errorf("hand over the filter's listener: %w", err)
	}
	return fmt.Errorf("run %s: %w", path, syscall.Exec(path, args, os.Environ()))
}

// The offsets in struct seccomp_data.
const (
	number       = 0
	architecture = 4
	argument     = 16
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func skip(test uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
}

// filter tells the harness of each exec, and of each wait for a time of day.
var filter = []unix.SockFilter{
	0:  load(architecture),
	1:  skip(unix.BPF_JEQ, unix.AUDIT_ARCH_X86_64, 0, 16),
	2:  load(number),
	3:  skip(unix.BPF_JEQ, unix.SYS_EXECVE, 13, 0),
	4:  skip(unix.BPF_JEQ, unix.SYS_EXECVEAT, 12, 0),
	5:  skip(unix.BPF_JEQ, unix.SYS_CLOCK_NANOSLEEP, 0, 4),
	6:  load(argument),
	7:  skip(unix.BPF_JEQ, unix.CLOCK_REALTIME, 0, 10),
	8:  load(argument + 8),
	9:  skip(unix.BPF_JSET, unix.TIMER_ABSTIME, 7, 8),
	10: skip(unix.BPF_JEQ, unix.SYS_FUTEX, 0, 7),
	11: load(argument + 8),
	12: skip(unix.BPF_JSET, FutexClockRealtime, 0, 5),
	// The time-out is a pointer of two words, and nil for a wait with no end.
	13: load(argument + 3*8),
	14: skip(unix.BPF_JEQ, 0, 0, 2),
	15: load(argument + 3*8 + 4),
	16: skip(unix.BPF_JEQ, 0, 1, 0),
	17: {Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
	18: {Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
}

// FutexClockRealtime is the flag of a futex whose time-out is a time of day.
const FutexClockRealtime = 256
