package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FailProbes makes a Pod unready until Heal.
func (n *Node) FailProbes(ctx context.Context, obj *unstructured.Unstructured) error {
	l := n.lifeOf(typed[corev1.Pod](obj))
	l.ready, l.failsProbes = false, true
	for _, c := range l.containers {
		c.staysReady = false
	}
	return n.refresh(ctx)
}

// KillContainer ends the first container of a running Pod. It starts again, unless the Pod's policy is never to.
func (n *Node) KillContainer(ctx context.Context, obj *unstructured.Unstructured) error {
	pod := typed[corev1.Pod](obj)
	n.lifeOf(pod).crash(pod, killedStatus)
	return n.refresh(ctx)
}

// CrashLoop has the first container of a running Pod fail, and wait for its next start until Heal.
func (n *Node) CrashLoop(ctx context.Context, obj *unstructured.Unstructured) error {
	pod := typed[corev1.Pod](obj)
	l := n.lifeOf(pod)
	l.crash(pod, failedStatus)
	l.backsOff = true
	return n.refresh(ctx)
}

// Arm has a fault strike, until Heal, the selected Pods that have yet to get as far as it acts.
func (n *Node) Arm(fault scenario.PodFault) { n.armed = append(n.armed, fault) }

// MayFail reports whether a fault is armed that does more than keep them Pending.
func (n *Node) MayFail() bool {
	return slices.ContainsFunc(n.armed, func(f scenario.PodFault) bool { return f.Type != scenario.PodPending })
}

// strikes reports whether a fault of a type is armed for a Pod, and notes that it has hit.
func (n *Node) strikes(t scenario.PodFaultType, pod *unstructured.Unstructured) bool {
	if !slices.ContainsFunc(n.armed, func(f scenario.PodFault) bool { return f.Type == t && f.Pods().Matches(pod) }) {
		return false
	}
	if n.struck == nil {
		n.struck = map[scenario.PodFaultType][]object.Key{}
	}
	if key := object.KeyOf(pod); !slices.Contains(n.struck[t], key) {
		n.struck[t] = append(n.struck[t], key)
	}
	return true
}

// mostRestarts is more than a Job allows by default. Beyond it a container only backs off.
const mostRestarts = 8

// Fail lets the pulls and the Jobs fail that a fault has doomed.
func (n *Node) Fail(ctx context.Context) (made []trace.Progress, err error) {
	for _, obj := range n.mirror.Snapshot() {
		l := n.lives[obj.GetUID()]
		if l == nil || object.IsTerminating(obj) || l.ended != nil {
			continue
		}
		pod := typed[corev1.Pod](obj)
		switch first := l.containers[pod.Spec.Containers[0].Name]; {
		case first == nil && !l.cannotPull && l.ip != "" && n.strikes(scenario.PodPullFails, obj):
			l.cannotPull, made = true, append(made, trace.Progress{Object: obj, How: "could not pull its image"})
		case first != nil && first.restarts < mostRestarts && isOfJob(pod) && n.strikes(scenario.PodJobFails, obj):
			l.fail(pod)
			made = append(made, trace.Progress{Object: obj, How: "failed"})
		}
	}
	if len(made) > 0 {
		err = n.refresh(ctx)
	}
	return made, err
}

// Heal ends the faults, and returns the Pods that those for new ones have hit.
func (n *Node) Heal(ctx context.Context) (struck map[scenario.PodFaultType][]object.Key, err error) {
	struck, n.armed, n.struck = n.struck, nil, nil
	for _, l := range n.lives {
		l.failsProbes, l.backsOff, l.cannotPull = false, false, false
	}
	return struck, n.refresh(ctx)
}
