package external

import (
	"bufio"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

// clientsTurn is how long a client has to speak before the system is asked whether it speaks first, as MySQL does.
const clientsTurn = 100 * time.Millisecond

var httpRequest = regexp.MustCompile(`^[A-Z]+ \S+ HTTP/1\.[01]\r?\n`)

// Hosts returns what leads to the system from a sandbox. HTTP goes to proxyURL, where faults and the trace see it,
// and any other protocol straight to the system. Those bytes are told to active.
func (s *System) Hosts(proxyURL string, active func()) (hosts []subject.Host) {
	serve := func(conn net.Conn) { s.serve(listenTo(conn, active), strings.TrimPrefix(proxyURL, "http://"), active) }
	for _, pattern := range s.spec.Hosts {
		hosts = append(hosts, subject.Host{Pattern: pattern, Serve: serve})
	}
	return hosts
}

func (s *System) serve(client *speaker, proxy string, active func()) {
	var system *speaker
	select {
	case <-client.spoke:
	case <-time.After(clientsTurn):
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			sandbox.Reset(client)
			return
		}
		system = listenTo(conn, active)
		select {
		case <-client.spoke:
		case <-system.spoke:
		}
	}
	switch {
	case client.spokeHTTP():
		if system != nil {
			system.Close()
		}
		client.active = func() {} // The tap tells routine requests from others.
		sandbox.To(proxy)(client)
	case system != nil:
		sandbox.Join(client, system)
	default:
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			sandbox.Reset(client)
			return
		}
		sandbox.Join(client, listenTo(conn, active))
	}
}

// halfCloser is a TCP connection without the shortcuts by which io.Copy would get around Read.
type halfCloser interface {
	net.Conn
	CloseWrite() error
	SetLinger(int) error
}

// speaker is a connection whose first bytes can be looked at, and then read.
type speaker struct {
	halfCloser
	reader *bufio.Reader
	active func()
	// spoke is closed once there are bytes, or never will be.
	spoke chan struct{}
}

func listenTo(conn net.Conn, active func()) *speaker {
	s := &speaker{conn.(halfCloser), bufio.NewReaderSize(conn, 16<<10), active, make(chan struct{})}
	go func() {
		defer close(s.spoke)
		_, _ = s.reader.Peek(1) // Read meets the same end again.
	}()
	return s
}

func (s *speaker) spokeHTTP() bool {
	select {
	case <-s.spoke:
		first, _ := s.reader.Peek(s.reader.Buffered())
		return httpRequest.Match(first)
	default:
		return false
	}
}

func (s *speaker) Read(p []byte) (int, error) {
	<-s.spoke
	n, err := s.reader.Read(p)
	if n > 0 {
		s.active()
	}
	return n, err
}
