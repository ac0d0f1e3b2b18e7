package sandbox

import (
	"io"
	"net"
	"sync"
)

// Join carries bytes both ways until both ends are done. It passes on a close as a close, and a reset as a reset.
func Join(a, b net.Conn) {
	carry := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			Reset(to)
			Reset(from)
		}
	}
	var both sync.WaitGroup
	both.Go(func() { carry(a, b) })
	carry(b, a)
	both.Wait()
	a.Close()
	b.Close()
}

// Reset ends a connection as a host does that knows nothing of it.
func Reset(conn net.Conn) {
	if tcp, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0)
	}
	conn.Close()
}

// Serve hands each connection to a goroutine, until the listener is closed.
func Serve(listener net.Listener, handle Handler) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go handle(conn)
	}
}
