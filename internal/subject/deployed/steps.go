package deployed

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (d *deployment) Start(ctx context.Context) error {
	d.starting = true
	if d.up {
		// The kubelet starts again what has ended.
		return nil
	}
	d.up = true
	d.note(fmt.Sprintf("%s is scaled to %d", d.subject, d.replicas()))
	return d.subject.scale(ctx, d.client, d.replicas())
}

func (d *deployment) Stop(ctx context.Context, kill bool) error {
	if kill {
		// Frozen, it can neither shut down nor be started again by the kubelet before its pod is deleted.
		if err := d.signalAll(ctx, syscall.SIGSTOP); err != nil {
			return err
		}
	}
	d.note(d.subject.String() + " is scaled to 0")
	kill, d.up, d.paused = kill || d.paused, false, false
	if err := d.drain(ctx, kill, d.subject); err != nil {
		return err
	}
	return d.look(ctx)
}

func (d *deployment) Restart(ctx context.Context, kill bool) error {
	if !d.up {
		return d.Start(ctx)
	}
	if err := d.doomAll(ctx); err != nil {
		return err
	}
	kill, d.paused = kill || d.paused, false
	for _, p := range d.pods {
		var err error
		if kill && d.site.Nodes != nil {
			d.note("the container of pod " + p.Name + " is killed")
			err = d.signal(ctx, p, syscall.SIGKILL)
		} else {
			d.note("pod " + p.Name + " is deleted")
			err = d.delete(ctx, p, kill)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) Rollout(ctx context.Context) error {
	if err := d.doomAll(ctx); err != nil {
		return err
	}
	d.note(d.subject.String() + " is rolled out again")
	const patch = `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`
	return d.subject.patch(ctx, d.client, fmt.Sprintf(patch, time.Now().Format(time.RFC3339Nano)))
}

func (d *deployment) Failover(ctx context.Context) error {
	if err := d.look(ctx); err != nil {
		return err
	}
	i := slices.IndexFunc(d.pods, func(p pod) bool { return p.Name == d.leases.leader })
	if i < 0 {
		return errNoLeader
	}
	leader := d.pods[i]
	d.note("the leader's pod " + leader.Name + " is killed")
	d.doomed[leader.main.ContainerID], d.starting = true, true
	if err := d.signal(ctx, leader, syscall.SIGSTOP); err != nil {
		return err
	}
	if err := d.delete(ctx, leader, true); err != nil {
		return err
	}
	d.hasten(ctx, leader)
	return d.awaitStart(ctx)
}

func (d *deployment) RestartNodes(ctx context.Context) error {
	if err := d.doomAll(ctx); err != nil {
		return err
	}
	for _, w := range d.companions {
		pods, err := w.pods(ctx, d.client)
		if err != nil {
			return err
		}
		d.doom(pods)
	}
	installed, err := d.installedPods(ctx)
	if err != nil {
		return err
	}
	d.paused = false
	if err := d.site.Nodes.Restart(ctx); err != nil {
		return err
	}
	if err := d.awaitCompanions(ctx, errHeldUp); err != nil {
		return err
	}
	return d.awaitComeback(ctx, installed)
}

func (d *deployment) Pause() error {
	d.paused, d.shaken = true, true
	return d.signalSoon(syscall.SIGSTOP)
}

func (d *deployment) Resume() error {
	d.paused, d.starting = false, true
	return d.signalSoon(syscall.SIGCONT)
}

// Kill is for faults of the tap, which Supports refuses.
func (d *deployment) Kill(string) {}

func (d *deployment) Excuse() (end func()) {
	d.faults++
	d.shaken = true
	return func() { d.faults, d.starting = d.faults-1, true }
}

// doomAll notes that the controller's present containers are about to end.
func (d *deployment) doomAll(ctx context.Context) error {
	pods, err := d.subject.pods(ctx, d.client)
	if err == nil {
		d.doom(pods)
		d.pods, d.starting = pods, true
	}
	return err
}

func (d *deployment) doom(pods []pod) {
	for _, p := range pods {
		if p.running() {
			d.doomed[p.main.ContainerID] = true
		}
	}
}

// drain scales workloads to zero, and returns once their pods are gone.
func (d *deployment) drain(ctx context.Context, kill bool, workloads ...*workload) error {
	for _, w := range workloads {
		if err := w.scale(ctx, d.client, 0); err != nil {
			return err
		}
	}
	hastened := map[string]bool{}
	for _, w := range workloads {
		err := d.await(ctx, w, errHeldUp, func() (obstacle, error) {
			pods, err := w.pods(ctx, d.client)
			if w == d.subject {
				d.leases.notice(pods)
			}
			for _, p := range pods {
				// A pod that is deleted before its ReplicaSet has been scaled would only be replaced.
				if kill && p.terminating() && !hastened[p.Name] {
					hastened[p.Name] = true
					d.hasten(ctx, p)
				}
			}
			return obstacleAmong(pods, 0, nil), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// hasten cuts a terminating pod's grace short. If that fails, the kubelet ends it all the same.
func (d *deployment) hasten(ctx context.Context, p pod) {
	_ = d.signal(ctx, p, syscall.SIGKILL)
	_ = d.delete(ctx, p, true)
}

func (d *deployment) delete(ctx context.Context, p pod, kill bool) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(p.UID))}
	if kill {
		// With no grace at all the Pod would go while its container still runs, and perhaps still leads.
		options.GracePeriodSeconds = new(int64(1))
	}
	return unlessGone(d.client.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, options))
}

func (d *deployment) signalSoon(signal syscall.Signal) error {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	return d.signalAll(ctx, signal)
}

func (d *deployment) signalAll(ctx context.Context, signal syscall.Signal) error {
	pods, err := d.subject.pods(ctx, d.client)
	for i := 0; err == nil && i < len(pods); i++ {
		err = d.signal(ctx, pods[i], signal)
	}
	return err
}

// signal does nothing where the nodes are out of reach.
func (d *deployment) signal(ctx context.Context, p pod, signal syscall.Signal) error {
	if d.site.Nodes == nil || !p.running() {
		return nil
	}
	return d.site.Nodes.Signal(ctx, p.Spec.NodeName, p.main.ContainerID, signal)
}
