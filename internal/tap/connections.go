package tap

import (
	"net"
	"sync"
)

// connections are those that a listener accepted and that are still open, upgraded ones too.
type connections struct{ set sync.Map }

func (c *connections) dropAll() {
	for conn := range c.set.Range {
		conn.(*trackedConn).reset()
	}
}

type trackingListener struct {
	net.Listener
	open *connections
}

func (l trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	tracked := &trackedConn{conn, l.open}
	l.open.set.Store(tracked, nil)
	return tracked, nil
}

type trackedConn struct {
	net.Conn
	open *connections
}

func (c *trackedConn) Close() error {
	c.open.set.Delete(c)
	return c.Conn.Close()
}

func (c *trackedConn) reset() {
	_ = c.Conn.(*net.TCPConn).SetLinger(0)
	c.Close()
}
