package tap

import (
	"fmt"
	"io"
	"net"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
)

// gate forwards TCP from the API server to the controller's webhooks. TLS passes through unread.
type gate struct {
	tap      *Tap
	target   string
	listener net.Listener
	open     connections
}

// WebhookGate returns a loopback address that leads to target, a host and port,
// except during a webhookDown fault. Bytes through it are activity.
func (t *Tap) WebhookGate(target string) (string, error) {
	if _, _, err := net.SplitHostPort(target); err != nil {
		return "", fmt.Errorf("start the webhook gate: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return "", errClosed
	}
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return "", fmt.Errorf("start the webhook gate: %w", err)
	}
	g := &gate{tap: t, target: target}
	g.listener = trackingListener{listener, &g.open}
	t.gates = append(t.gates, g)
	go g.serve()
	return listener.Addr().String(), nil
}

func (g *gate) serve() {
	for {
		conn, err := g.listener.Accept()
		if err != nil {
			return
		}
		go g.forward(conn.(*trackedConn))
	}
}

func (g *gate) forward(caller *trackedConn) {
	if g.isDown() {
		caller.reset()
		return
	}
	webhook, err := new(net.Dialer).DialContext(g.tap.life, "tcp", g.target)
	if err != nil {
		caller.reset()
		return
	}
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, io.TeeReader(from, g))
		to.Close()
	}
	go relay(caller, webhook)
	relay(webhook, caller)
}

func (g *gate) isDown() bool {
	g.tap.mu.Lock()
	defer g.tap.mu.Unlock()
	down := g.tap.findLasting(func(l *lasting) bool { return l.refusesWebhookCalls })
	if down != nil {
		down.Affected(object.Key{})
	}
	return down != nil || g.tap.closed
}

// Write counts bytes as activity, unless only a routine request can have caused them.
func (g *gate) Write(p []byte) (int, error) {
	g.tap.mu.Lock()
	defer g.tap.mu.Unlock()
	if a := &g.tap.activity; a.busy > 0 || a.routine == 0 {
		a.last = time.Now()
	}
	return len(p), nil
}

func (g *gate) close() {
	g.listener.Close()
	g.open.dropAll()
}
