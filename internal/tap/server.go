package tap

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/http2"

	"github.com/gorilla/websocket"
)

const loopback = "127.0.0.1:0"

var (
	// errCut is worded unlike an EOF or a reset, which client-go would retry out of the reconciler's sight.
	errCut = errors.New("the connection was lost")
	// errOutage is what a client without a socket gets from a server that is down.
	errOutage = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errClosed = errors.New("the tap is closed")

	silent = log.New(io.Discard, "", 0)
)

// server gives a handler a loopback socket.
type server struct {
	// external is the name of the external system, or "" for the API server.
	external string
	address  string
	http     *http.Server
	listener net.Listener
	open     connections
}

type connectionKey struct{}

func (t *Tap) serveAPI() (*server, error) {
	own, err := ownIdentity()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{own.serving}, NextProtos: []string{"h2", "http/1.1"}, MinVersion: tls.VersionTLS12}
	transport := roundTripperFunc(func(request *http.Request) (*http.Response, error) {
		client, ok := t.authenticate(request)
		if !ok {
			t.turnAway("a request got 401; a client must send the kubeconfig's token", true)
			return statusReply(request, failure(http.StatusUnauthorized, "Unauthorized")), nil
		}
		return t.roundTrip(client, request)
	})
	proxy := proxyTo(transport)
	return t.serve("", config, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if websocket.IsWebSocketUpgrade(request) && parseRequest(request, t.options.KindOf).Verb == "watch" {
			serveWebSocket(w, request, transport)
		} else {
			proxy.ServeHTTP(w, request)
		}
	}))
}

func proxyTo(transport roundTripperFunc) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: transport, ErrorHandler: dropConnection, ErrorLog: silent, BufferPool: bufferPool{},
	}
}

func (t *Tap) serve(external string, config *tls.Config, handler http.Handler) (*server, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errClosed
	}
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	s := &server{external: external, address: listener.Addr().String()}
	s.listener = trackingListener{listener, &s.open}
	if config != nil {
		s.listener = tls.NewListener(s.listener, config)
	}
	s.http = &http.Server{
		Handler:      handler,
		ConnState:    func(conn net.Conn, state http.ConnState) { noteState(conn, state); t.noteHandshake(conn, state) },
		TLSNextProto: map[string]func(*http.Server, *tls.Conn, http.Handler){http2.NextProtoTLS: serveHTTP2},
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, conn)
		},
		ReadHeaderTimeout: time.Minute, ErrorLog: silent,
	}
	go s.http.Serve(s.listener) //nolint:errcheck // It fails only when closed.
	t.servers = append(t.servers, s)
	return s, nil
}

func (s *server) close() {
	s.listener.Close()
	s.open.dropAll()
	s.http.Close()
}

// dropConnection stands in for a reply that never comes.
func dropConnection(_ http.ResponseWriter, request *http.Request, err error) {
	conn := request.Context().Value(connectionKey{}).(net.Conn)
	switch {
	case errors.Is(err, errOutage):
		conn.Close()
	case request.ProtoMajor == 1:
		// Clients silently repeat a request whose connection ends before the first
		// byte of a reply. In HTTP/2 a reset stream is error enough.
		_, _ = io.WriteString(conn, "HTTP/1.1")
	}
	panic(http.ErrAbortHandler)
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

type bufferPool struct{}

func (bufferPool) Get() []byte       { return buffers.Get().(*[32 << 10]byte)[:] }
func (bufferPool) Put(buffer []byte) { buffers.Put((*[32 << 10]byte)(buffer)) }
