// Package sandbox gives a process a Pod's view of files and network, through Linux's namespaces and without root.
// It keeps a controller from accidents. It is no barrier against one that means harm.
package sandbox

import (
	"context"
	"net"
	"net/netip"
)

// Options says what a process is to find around it.
type Options struct {
	Hostname string
	// IP is its own address.
	IP netip.Addr
	// Dir is a private folder for the sandbox's files.
	Dir string
	// Mounts gives, for a path in the sandbox, the file or folder of ours that is there.
	Mounts map[string]string
	// Mentions are texts, such as arguments. What they name of the machine's files is not hidden by a mount above it.
	Mentions []string
	// HidesHome gives the process an empty home folder, but for what it needs to start and what Mentions name.
	HidesHome bool
	// Shared are loopback addresses of the machine that are the same inside.
	Shared []string
	// Route says who answers a connection to a name or an address, or returns nil to refuse it. ctx ends with the sandbox.
	Route func(ctx context.Context, host string, port int) Handler
	// Unanswered is told the host and port of each connection that is refused.
	Unanswered func(target string)
}

// Handler serves a connection, and closes it.
type Handler func(net.Conn)

// To returns the handler that passes a connection on to an address of the machine.
func To(address string) Handler {
	return func(conn net.Conn) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			Reset(conn)
			return
		}
		Join(conn, server)
	}
}
