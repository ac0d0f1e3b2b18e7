package tap

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"

	"github.com/reconverge/reconverge/internal/model/trace"
)

// TurnedAway says why a connection or a request last was kept from the API server, or "".
// It speaks only of the time since a client was last forgotten.
func (t *Tap) TurnedAway() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.turnedAway
}

// noteHandshake is told of each change in the state of a connection.
func (t *Tap) noteHandshake(conn net.Conn, state http.ConnState) {
	secure, ok := conn.(*tls.Conn)
	if !ok || state != http.StateClosed {
		return
	}
	// The handshake is over, so this only returns its outcome.
	switch err := secure.HandshakeContext(t.life); {
	case err == nil, errors.Is(err, net.ErrClosed):
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		// Node.js does this to a certificate that it distrusts. So does any client that is killed, so it is not worth an event.
		t.turnAway(failedHandshake("the client hung up"), false)
	default:
		if network, ok := errors.AsType[*net.OpError](err); ok && network.Addr != nil {
			err = network.Err // Without the ports, equal failures read the same.
		}
		t.turnAway(failedHandshake(err.Error()), true)
	}
}

func failedHandshake(cause string) string {
	return "a TLS handshake failed (" + cause + "); a client must use https and trust the kubeconfig's certificate-authority-data"
}

func (t *Tap) turnAway(reason string, record bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if record && !t.recordedReasons[reason] {
		t.recordedReasons[reason] = true
		t.options.Recorder.Record(trace.Event{Type: trace.Lifecycle, Text: reason})
	}
	t.turnedAway = reason
}
