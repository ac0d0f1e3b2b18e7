package deployed

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconverge/reconverge/internal/subject"
)

// look reads the controller's pods and Leases, follows new containers, and reports one that ended by itself.
// It polls, because a watch would sit out its back-off after each restart of the API server.
func (d *deployment) look(ctx context.Context) error {
	pods, err := d.subject.pods(ctx, d.client)
	if err != nil {
		return d.unlessShaken(ctx, err)
	}
	for _, old := range d.pods {
		if !slices.ContainsFunc(pods, func(p pod) bool { return p.UID == old.UID }) {
			d.note("pod " + old.Name + " is gone")
			d.starting = true
		}
	}
	d.pods, d.lookedAt = pods, time.Now()
	led := d.leases.leader
	if err := d.leases.tend(ctx, pods); err != nil {
		return d.unlessShaken(ctx, err)
	}
	if leader := d.leases.leader; leader != "" && leader != led {
		d.elects.Store(true)
		d.note("pod " + leader + " leads")
	}
	for _, p := range pods {
		if err := d.noticeEnd(ctx, p); err != nil {
			return err
		}
		if p.running() && d.logs.follow(p) {
			d.note("the container of pod " + p.Name + " runs")
		}
	}
	return nil
}

// unlessShaken drops the error of an API server that a fault has only just given back.
func (d *deployment) unlessShaken(ctx context.Context, err error) error {
	if d.shaken && ctx.Err() == nil && time.Since(d.lookedAt) < startLimit {
		d.leases.leader = ""
		return nil
	}
	return err
}

// noticeEnd returns an [*subject.Exit] for a container's end that no step or fault accounts for. Nothing excuses a panic.
func (d *deployment) noticeEnd(ctx context.Context, p pod) error {
	end := p.lastEnd()
	if end == nil || d.ended[end.ContainerID] {
		return nil
	}
	d.ended[end.ContainerID], d.starting = true, true
	if d.doomed[end.ContainerID] || p.terminating() {
		return nil
	}
	exit := &subject.Exit{State: stateOf(end), Led: len(d.leases.held) > 0}
	exit.Output, exit.Panic = d.logs.last(ctx, p, end.ContainerID)
	exit.Site = subject.PanicSite(exit.Output)
	exit.Output = strings.TrimSpace(exit.Output + "\n" + end.Message)
	d.note("the container of pod " + p.Name + " ends: " + exit.State)
	if d.shaken && exit.Panic == "" {
		return nil
	}
	return exit
}

func stateOf(end *corev1.ContainerStateTerminated) string {
	state := fmt.Sprintf("exit status %d", end.ExitCode)
	if !slices.Contains([]string{"", "Error", "Completed"}, end.Reason) {
		state += ", " + end.Reason
	}
	return state
}
