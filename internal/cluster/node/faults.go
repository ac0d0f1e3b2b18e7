package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// FailProbes makes a Pod unready until Heal.
func (n *Node) FailProbes(ctx context.Context, obj *unstructured.Unstructured) error {
	l := n.lifeOf(typed[corev1.Pod](obj))
	l.ready, l.failsProbes = false, true
	return n.refresh(ctx)
}

// KillContainer ends the first container of a running Pod. It starts again, unless the Pod's policy is never to.
func (n *Node) KillContainer(ctx context.Context, obj *unstructured.Unstructured) error {
	pod := typed[corev1.Pod](obj)
	if l := n.lifeOf(pod); pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		l.end(killedStatus)
	} else if c := l.containers[pod.Spec.Containers[0].Name]; c != nil {
		l.restart(c, killedStatus)
	}
	return n.refresh(ctx)
}

// Hold keeps Pending, until Heal, the selected Pods that are yet to be bound.
func (n *Node) Hold(pods scenario.Ref) { n.held = append(n.held, pods) }

// Heal ends the faults, and returns the Pods that they have kept Pending.
func (n *Node) Heal(ctx context.Context) (held []object.Key, err error) {
	held, n.held, n.heldPods = n.heldPods, nil, nil
	for _, l := range n.lives {
		l.failsProbes = false
	}
	return held, n.refresh(ctx)
}
