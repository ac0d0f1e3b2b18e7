package subject

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

// outsideLimit is how long a host outside an open sandbox has to answer.
const outsideLimit = 10 * time.Second

// Host is what answers in a sandbox at the names and addresses that match a pattern.
type Host struct {
	// Pattern is a name or an address, with * for any characters and an optional :PORT.
	Pattern string
	Serve   sandbox.Handler
}

func (h Host) matches(names []string, port int) bool {
	pattern, only, hasPort := strings.Cut(strings.ToLower(h.Pattern), ":")
	return (!hasPort || only == strconv.Itoa(port)) && slices.ContainsFunc(names, func(name string) bool { return object.Glob(pattern, name) })
}

// spellings returns a name, and the others that a cluster's DNS has for the same Service.
func spellings(name, namespace string) []string {
	short, isService := strings.CutSuffix(strings.TrimSuffix(name, ".cluster.local"), ".svc")
	switch dots := strings.Count(name, "."); {
	case dots == 0:
		short += "." + namespace
	case dots > 1 && !isService:
		return []string{name}
	}
	return []string{name, strings.TrimSuffix(short, "."+namespace), short, short + ".svc", short + ".svc.cluster.local"}
}

// route says who answers a connection out of a sandbox.
func (p *process) route(ctx context.Context, name string, port int) sandbox.Handler {
	api := sandbox.To(p.Tap.Address())
	names := spellings(name, p.namespace())
	for _, host := range slices.Concat([]Host{{"kubernetes.default.svc:443", api}, {"10.0.0.1:443", api}}, p.Hosts) {
		if host.matches(names, port) {
			return host.Serve
		}
	}
	if p.Sandbox != scenario.SandboxOpen {
		return nil
	}
	server, err := (&net.Dialer{Timeout: outsideLimit}).DialContext(ctx, "tcp", net.JoinHostPort(name, strconv.Itoa(port)))
	if err != nil {
		return nil
	}
	p.Time.giveUp(callsStranger(net.JoinHostPort(name, strconv.Itoa(port))))
	release := context.AfterFunc(ctx, func() { server.Close() })
	return func(conn net.Conn) {
		defer release()
		sandbox.Join(conn, server)
	}
}
