// Package services stands in for the network through which an API server reaches the Services of webhooks.
package services

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Network is the HTTPS proxy of one API server. That asks it for a Service by name, so a webhook needs no
// change, and one that the controller writes itself is called like any other.
type Network struct {
	server               http.Server
	address, credentials string
	routes               atomic.Pointer[map[string]string]
}

// Start listens on loopback until Close.
func Start() (*Network, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the network of Services: %w", err)
	}
	n := &Network{address: listener.Addr().String(), credentials: "apiserver:" + rand.Text()}
	n.server.Handler, n.server.ReadHeaderTimeout = http.HandlerFunc(n.connect), time.Minute
	n.Route(nil)
	go func() { _ = n.server.Serve(listener) }() // It ends with Close.
	return n, nil
}

// URL is the value of HTTPS_PROXY. Go asks no proxy for loopback, where the server's etcd and kubelet are.
func (n *Network) URL() string { return "http://" + n.credentials + "@" + n.address }

// Route leads each of the hosts, on any port, to an address. All others are refused.
func (n *Network) Route(hosts map[string]string) { n.routes.Store(&hosts) }

// Close stops listening. A connection ends with either of its ends.
func (n *Network) Close() { _ = n.server.Close() }

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	wanted := "Basic " + base64.StdEncoding.EncodeToString([]byte(n.credentials))
	if r.Method != http.MethodConnect || subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(wanted)) != 1 {
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	program, err := net.Dial("tcp", (*n.routes.Load())[r.URL.Hostname()])
	if err != nil {
		// The API server puts these words in its error.
		fmt.Fprint(caller, "HTTP/1.1 502 no program that is run serves this host\r\n\r\n")
		return
	}
	fmt.Fprint(caller, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(program, caller)
		program.Close()
	}()
	_, _ = io.Copy(caller, program)
}
