package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"
)

var (
	localhost = netip.MustParseAddr("127.0.0.1")
	// caller is the address from which the harness calls in, so that its own attempts are not taken for the process's.
	caller     = netip.MustParseAddr("127.0.0.2")
	nameServer = netip.MustParseAddrPort("127.0.0.53:53")
)

// connect brings up the network, and begins to answer on it.
func (s *Sandbox) connect() error {
	if err := s.configure(); err != nil {
		return err
	}
	for _, shared := range s.Shared {
		address, err := netip.ParseAddrPort(shared)
		if err != nil {
			return err
		}
		if _, err := s.listen(address, 0, To(shared)); err != nil {
			return err
		}
	}
	return errors.Join(s.serveNames(), s.serveOutside())
}

// Dial connects to a port of the process, at its own address or else on its loopback.
func (s *Sandbox) Dial(port int) (net.Conn, error) {
	conn, err := s.dial(netip.AddrPortFrom(s.IP, uint16(port)))
	if err != nil {
		return s.dial(netip.AddrPortFrom(localhost, uint16(port)))
	}
	return conn, nil
}

func (s *Sandbox) dial(address netip.AddrPort) (net.Conn, error) {
	file, err := s.sockets.open(unix.AF_INET, unix.SOCK_STREAM, 0, func(fd int) error {
		// It blocks only while the process's backlog is full.
		err := errors.Join(unix.Bind(fd, socketAddress(netip.AddrPortFrom(caller, 0))), unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, 2))
		if err != nil {
			return err
		}
		return unix.Connect(fd, socketAddress(address))
	})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileConn(file)
}

// listen serves an address inside, and returns its port. window, unless 0, bounds the bytes under way in a connection.
func (s *Sandbox) listen(address netip.AddrPort, window int, handle Handler) (uint16, error) {
	file, err := s.sockets.open(unix.AF_INET, unix.SOCK_STREAM, 0, func(fd int) (err error) {
		if window > 0 {
			err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, window), unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, window),
				unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_MAXSEG, window/4))
		}
		return errors.Join(err, unix.Bind(fd, socketAddress(address)), unix.Listen(fd, unix.SOMAXCONN))
	})
	if err != nil {
		return 0, err
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return 0, err
	}
	s.serve(listener, func() {
		Serve(listener, func(conn net.Conn) {
			defer context.AfterFunc(s.life, func() { conn.Close() })()
			handle(conn)
		})
	})
	return listener.Addr().(*net.TCPAddr).AddrPort().Port(), nil
}

// serve runs a loop that ends when its socket is closed, which it is with the sandbox.
func (s *Sandbox) serve(socket io.Closer, loop func()) {
	context.AfterFunc(s.life, func() { socket.Close() })
	s.serving.Go(loop)
}

func socketAddress(address netip.AddrPort) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
}
