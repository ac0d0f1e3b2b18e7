package clock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/reconverge/reconverge/internal/clock/shim"
	"github.com/reconverge/reconverge/internal/proc"
)

// host has a command begin as the shim, and answers its filter for as long as its process lives.
func (t *tree) host(cmd *exec.Cmd) (started func(*proc.Process), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "clock")
	const standardFiles = 3
	cmd.Args = append([]string{shim.Name, strconv.Itoa(standardFiles + len(cmd.ExtraFiles)), cmd.Path}, cmd.Args...)
	cmd.Path, cmd.ExtraFiles = "/proc/self/exe", append(cmd.ExtraFiles, theirs)
	return func(root *proc.Process) {
		theirs.Close()
		if root == nil {
			unix.Close(pair[0])
			return
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.root = root
		go t.serve(pair[0])
	}, nil
}

func (t *tree) serve(socket int) {
	defer t.release()
	listener, err := receiveListener(socket)
	unix.Close(socket)
	if err != nil {
		<-t.root.Done() // The shim has said why, or was killed.
		return
	}
	go func() {
		<-t.root.Done()
		listener.Close()
	}()
	raw, _ := listener.SyscallConn() // It is open.
	_ = raw.Read(func(fd uintptr) bool {
		for {
			ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
			if _, err := unix.Poll(ready, 0); err == nil && ready[0].Revents&unix.POLLIN == 0 {
				return false
			} else if err == nil {
				t.answer(fd)
			}
		}
	})
}

func receiveListener(socket int) (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || size < len(control) {
		return nil, errors.Join(err, errGone)
	}
	fd := int(binary.LittleEndian.Uint32(control[unix.CmsgLen(0):]))
	// Go polls only a file that does not block.
	_ = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), "seccomp"), nil
}

// notice is struct seccomp_notif, and verdict struct seccomp_notif_resp.
type (
	notice struct {
		id        uint64
		tid, _    uint32
		number, _ int32
		_         uint64
		args      [6]uint64
	}
	verdict struct {
		id, _    uint64
		_, flags uint32
	}
)

func (t *tree) answer(listener uintptr) {
	var n notice
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
		return // A signal has taken the call back.
	}
	proceed := func() {
		v := verdict{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&v)))
	}
	if in, address, _ := (call{int64(n.number), n.args}).timeout(); n.number != unix.SYS_EXECVE && n.number != unix.SYS_EXECVEAT {
		if in == timeOfDay {
			postpone(int(n.tid), address)
		}
		proceed()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	pid := processOf(int(n.tid))
	t.note(t.tracee(pid, int(n.tid)).whileStopped(proceed, func(_ int, why stop) error {
		if why.event != unix.PTRACE_EVENT_EXEC {
			return nil // The exec has failed.
		}
		return t.adopt(pid)
	}))
}

// postpone keeps the kernel from ending a wait by its own time of day.
func postpone(tid int, address uint64) {
	m, err := openMemory(tid)
	if err != nil {
		return
	}
	defer m.close()
	if seconds, _, err := m.pair(address); err == nil && seconds < postponed {
		_, _ = m.file.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(seconds+postponed)), int64(address))
	}
}

var threadGroup = regexp.MustCompile(`\nTgid:\s+(\d+)`)

func processOf(tid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	found := threadGroup.FindSubmatch(status)
	if found == nil {
		return tid
	}
	pid, _ := strconv.Atoi(string(found[1]))
	return pid
}
