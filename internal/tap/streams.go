package tap

import (
	"bytes"
	"context"
	"crypto/tls"
	"net/http"
	"sync"

	"golang.org/x/net/http2"
)

// serveHTTP2 is a server's TLSNextProto. A handler is done before its reply is written, so only the frames tell when that is.
func serveHTTP2(server *http.Server, conn *tls.Conn, handler http.Handler) {
	counted := &streamCounter{Conn: conn, tracked: trackedIn(conn), open: map[uint32]bool{}, in: frameScanner{skip: len(http2.ClientPreface)}}
	ctx := handler.(interface{ BaseContext() context.Context }).BaseContext()
	//nolint:staticcheck // Its successor does not show the frames.
	new(http2.Server).ServeConn(counted, &http2.ServeConnOpts{Context: ctx, BaseConfig: server, Handler: handler})
}

// streamCounter keeps the number of a connection's unanswered requests.
type streamCounter struct {
	*tls.Conn
	tracked *trackedConn
	in, out frameScanner

	mu sync.Mutex
	// open has the streams, and for a ping the connection's own, which is 0.
	open map[uint32]bool
	last uint32
}

func (c *streamCounter) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.in.scan(p[:n], func(f http2.FrameHeader) {
		switch {
		case f.Type == http2.FrameHeaders && f.StreamID > c.last:
			c.last = f.StreamID
			c.mark(f.StreamID, true)
		case f.Type == http2.FramePing && !f.Flags.Has(http2.FlagPingAck):
			c.mark(f.StreamID, true)
		case f.Type == http2.FrameRSTStream:
			c.mark(f.StreamID, false)
		}
	})
	return n, err
}

func (c *streamCounter) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.out.scan(p[:n], func(f http2.FrameHeader) {
		ends := (f.Type == http2.FrameHeaders || f.Type == http2.FrameData) && f.Flags.Has(http2.FlagDataEndStream)
		if ends || f.Type == http2.FrameRSTStream || f.Type == http2.FramePing {
			c.mark(f.StreamID, false)
		}
	})
	return n, err
}

func (c *streamCounter) mark(stream uint32, isOpen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[stream] = true; !isOpen {
		delete(c.open, stream)
	}
	c.tracked.unanswered.Store(int32(len(c.open)))
}

// frameScanner finds the frames in bytes that come in any pieces.
type frameScanner struct {
	header []byte
	// skip is what is left of the frame that current heads.
	skip    int
	current *http2.FrameHeader
}

// scan calls found for each frame whose last byte is in data.
func (s *frameScanner) scan(data []byte, found func(http2.FrameHeader)) {
	const headerSize = 9
	for {
		skipped := min(s.skip, len(data))
		if s.skip, data = s.skip-skipped, data[skipped:]; s.skip > 0 {
			return
		}
		if s.current != nil {
			found(*s.current)
			s.current = nil
		}
		taken := min(headerSize-len(s.header), len(data))
		if s.header, data = append(s.header, data[:taken]...), data[taken:]; len(s.header) < headerSize {
			return
		}
		header, _ := http2.ReadFrameHeader(bytes.NewReader(s.header)) // It has all nine bytes.
		s.header, s.skip, s.current = s.header[:0], int(header.Length), &header
	}
}
