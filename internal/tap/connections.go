package tap

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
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
	tracked := &trackedConn{Conn: conn, open: l.open}
	l.open.set.Store(tracked, nil)
	return tracked, nil
}

type trackedConn struct {
	net.Conn
	open *connections
	// handled counts the bytes that its reader has come back from, and got those that it is still at.
	handled, written atomic.Uint64
	got              uint64
	// unanswered counts the requests and pings whose last byte is yet to be written, and resting those that wait for something else.
	unanswered, resting atomic.Int32
	// commandBegan is when it was upgraded for a command in a Pod, if it was.
	commandBegan atomic.Pointer[time.Time]
}

func (c *trackedConn) Read(p []byte) (int, error) {
	c.handled.Add(c.got)
	n, err := c.Conn.Read(p)
	c.got = uint64(n)
	return n, err
}

// Write counts first, so that the client is never seen to have all while more is on its way.
func (c *trackedConn) Write(p []byte) (int, error) {
	c.written.Add(uint64(len(p)))
	return c.Conn.Write(p)
}

// trackedIn finds what lies below a connection that a server has been given.
func trackedIn(conn net.Conn) *trackedConn {
	if secure, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = secure.NetConn()
	}
	return conn.(*trackedConn)
}

func (c *trackedConn) Close() error {
	c.open.set.Delete(c)
	return c.Conn.Close()
}

func (c *trackedConn) reset() {
	_ = c.Conn.(*net.TCPConn).SetLinger(0)
	c.Close()
}
