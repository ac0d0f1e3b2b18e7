package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// sockets gets sockets from the process that makes them inside. A socket stays in its network, whoever holds it.
type sockets struct {
	mu    sync.Mutex
	conn  *net.UnixConn
	maker *os.Process
}

func newSockets() (s *sockets, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "sockets"), os.NewFile(uintptr(pair[1]), "sockets")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return &sockets{conn: conn.(*net.UnixConn)}, theirs, nil
}

// await returns once the maker is there, or the set-up has ended without it.
func (s *sockets) await() error {
	greeting := make([]byte, 32)
	n, err := s.conn.Read(greeting)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(greeting[:n]))
	if err == nil {
		s.maker, err = os.FindProcess(pid)
	}
	return err
}

// open makes a socket, and has prepare bind or connect it.
func (s *sockets) open(domain, kind, protocol byte, prepare func(fd int) error) (*os.File, error) {
	fd, err := s.request(domain, kind, protocol)
	if err != nil {
		return nil, fmt.Errorf("make a socket: %w", err)
	}
	if err := errors.Join(prepare(fd), unix.SetNonblock(fd, true)); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

func (s *sockets) request(what ...byte) (fd int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.conn.Write(what); err != nil {
		return 0, err
	}
	text, control := make([]byte, 128), make([]byte, unix.CmsgSpace(4))
	n, controlLength, _, _, err := s.conn.ReadMsgUnix(text, control)
	if err != nil {
		return 0, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:controlLength])
	for _, message := range messages {
		if fds, _ := unix.ParseUnixRights(&message); len(fds) == 1 {
			return fds[0], nil
		}
	}
	return 0, errors.New(string(text[:n]))
}

func (s *sockets) close() {
	s.conn.Close()
	if s.maker != nil {
		_ = s.maker.Kill()
		_, _ = s.maker.Wait()
	}
}
