package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"k8s.io/client-go/kubernetes"
)

// Restart implements [cluster.Nodes]. It is a power cut: nothing gets time to shut down.
func (p *Provider) Restart(ctx context.Context) error {
	p.mu.Lock()
	config := p.config
	p.mu.Unlock()
	if config == nil {
		return errors.New("the kind cluster is not up")
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	nodes, err := p.nodeNames()
	if err != nil {
		return err
	}
	var before past
	if before.containers, err = systemContainers(ctx, client); err != nil {
		return err
	}
	// An interruption must not leave the nodes of a reused cluster stopped.
	if err := p.engine.restart(context.WithoutCancel(ctx), nodes); err != nil {
		return err
	}
	if before.time, err = p.clock(ctx, nodes[0]); err != nil {
		return err
	}
	if err := awaitReady(ctx, client, before); err != nil {
		return err
	}
	return p.watchSecretsAgain()
}

// watchSecretsAgain replaces an informer that may back off for minutes, and so miss a Secret that comes and goes.
func (p *Provider) watchSecretsAgain() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.config == nil {
		return nil
	}
	stop, err := p.secrets.watch(p.config)
	if err == nil {
		p.stopWatch()
		p.stopWatch = stop
	}
	return err
}

// clock reads a node's time, which is not ours where the engine runs in a virtual machine.
func (p *Provider) clock(ctx context.Context, node string) (time.Time, error) {
	out, err := p.engine.run(ctx, "exec", node, "date", "+%s%N")
	if err != nil {
		return time.Time{}, err
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(out), 10, 64)
	return time.Unix(0, nanoseconds), err
}

// Signal implements [cluster.Nodes].
func (p *Provider) Signal(ctx context.Context, node, containerID string, signal syscall.Signal) error {
	nodes, err := p.nodeNames()
	if err != nil {
		return err
	}
	if !slices.Contains(nodes, node) {
		return fmt.Errorf("the kind cluster %s has no node %q", p.Name(), node)
	}
	// By name, since a node is Linux and has other numbers than macOS.
	_, err = p.engine.run(ctx, "exec", node, "ctr", "--namespace", "k8s.io", "tasks", "kill", "--all",
		"--signal", unix.SignalName(signal), strings.TrimPrefix(containerID, "containerd://"))
	return err
}

// nodeNames are those of the containers and of the Nodes alike.
func (p *Provider) nodeNames() ([]string, error) {
	nodes, err := p.kind.ListInternalNodes(p.Name())
	if err != nil {
		return nil, explain(err)
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("the kind cluster %s has no nodes", p.Name())
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.String()
	}
	return names, nil
}
