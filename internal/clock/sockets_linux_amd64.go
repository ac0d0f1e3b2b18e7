package clock

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var errKernelTimer = errors.New("the controller uses a timerfd, which only the kernel's clock sets off")

// socketsOf reads them through copies of the process's descriptors, which works in any network namespace.
func socketsOf(pid int) (sockets []Socket, err error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return nil, errGone
	}
	defer unix.Close(process)
	folder := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(folder) // A process that is gone has none.
	for _, entry := range entries {
		target, _ := os.Readlink(folder + entry.Name())
		isTimer := target == "anon_inode:[timerfd]"
		if !isTimer && !strings.HasPrefix(target, "socket:") {
			continue
		}
		number, _ := strconv.Atoi(entry.Name())
		fd, err := unix.PidfdGetfd(process, number, 0)
		if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
			return nil, fmt.Errorf("pidfd_getfd is refused: %w", err)
		} else if err != nil {
			continue
		}
		var timer unix.ItimerSpec
		isSet := isTimer && unix.TimerfdGettime(fd, &timer) == nil && timer.Value != unix.Timespec{}
		if socket, counts := describe(fd); counts {
			sockets = append(sockets, socket)
		}
		if unix.Close(fd); isSet {
			return nil, errKernelTimer
		}
	}
	return sockets, nil
}

func describe(fd int) (s Socket, counts bool) {
	const nameServer = 53
	local, _ := unix.Getsockname(fd)
	peer, _ := unix.Getpeername(fd)
	if s.Local, s.Peer = addressOf(local), addressOf(peer); !s.Local.IsValid() {
		return s, false
	}
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	switch {
	case s.Peer.Port() == nameServer, err == nil && info.State == unix.BPF_TCP_SYN_SENT:
		s.State = Connecting
	case err == nil && info.State == unix.BPF_TCP_LISTEN:
		s.State = Listening
	case err == nil && info.State == unix.BPF_TCP_ESTABLISHED:
		s.Sent, s.Received = info.Bytes_sent-info.Bytes_retrans+uint64(info.Notsent_bytes), info.Bytes_received
	default:
		return s, false
	}
	return s, true
}

func addressOf(address unix.Sockaddr) netip.AddrPort {
	switch a := address.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}
