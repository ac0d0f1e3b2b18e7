package tap

import (
	"encoding/binary"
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
	open          *connections
	read, written atomic.Uint64
	// owedSince is when the client began to wait for an answer that no handler is at work on, or nil.
	owedSince atomic.Pointer[time.Time]
}

func (c *trackedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !isFlowControl(p[:n]) {
		c.owe()
	}
	c.read.Add(uint64(n))
	return n, err
}

// Write counts first, so that the client is never seen to have all while more is on its way.
func (c *trackedConn) Write(p []byte) (int, error) {
	c.written.Add(uint64(len(p)))
	c.owedSince.Store(nil)
	return c.Conn.Write(p)
}

func (c *trackedConn) owe() { c.owedSince.Store(new(time.Now())) }

// isFlowControl goes by the sizes of TLS records to tell the frames of HTTP/2 that get no answer:
// the acknowledgement of settings, and updates of windows.
func isFlowControl(data []byte) bool {
	const header, overhead, acknowledgement, update = 5, 17, 9, 13
	for len(data) >= header {
		size := int(binary.BigEndian.Uint16(data[3:]))
		if frames := size - overhead; frames != acknowledgement && frames != update && frames != 2*update || len(data) < header+size {
			return false
		}
		data = data[header+size:]
	}
	return len(data) == 0
}

func (c *trackedConn) Close() error {
	c.open.set.Delete(c)
	return c.Conn.Close()
}

func (c *trackedConn) reset() {
	_ = c.Conn.(*net.TCPConn).SetLinger(0)
	c.Close()
}
