package node

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (n *Node) tendPods(ctx context.Context) error {
	for _, obj := range n.mirror.Snapshot() {
		if !object.KeyOf(obj).IsCore("Pod") {
			continue
		}
		tend := n.runPod
		if object.Field[string](obj.Object, "spec", "nodeName") == "" {
			tend = n.schedule
		}
		if err := tend(ctx, obj); err != nil {
			return err
		}
	}
	return nil
}

// schedule binds a Pod whatever its selectors and requests, since the one node stands for any.
func (n *Node) schedule(ctx context.Context, obj *unstructured.Unstructured) error {
	pod, key := typed[corev1.Pod](obj), object.KeyOf(obj)
	if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 || pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return nil
	}
	obstacle := n.unboundClaim(pod)
	if n.strikes(scenario.PodPending, obj) {
		obstacle = "a fault keeps the Pod Pending"
	} else if obstacle != "" && n.awaitsProvisioner(pod) {
		return nil
	}
	if obstacle != "" {
		status := pod.Status.DeepCopy()
		setCondition(status, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: obstacle}, n.now())
		return n.report(ctx, pod, status)
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: nodeFor(pod)}}
	_, err := n.note(write{"create", "binding", key}, nil, n.client.Pods(pod.Namespace).Bind(ctx, binding, metav1.CreateOptions{}))
	return err
}

// nodeFor honours the pin of a DaemonSet's Pod, which may be to a Node that the user has added.
func nodeFor(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return Name
}

// runPod starts a bound Pod once it has all that it needs, and keeps its status true.
func (n *Node) runPod(ctx context.Context, obj *unstructured.Unstructured) error {
	pod := typed[corev1.Pod](obj)
	if hasEnded(pod) {
		return nil
	}
	l := n.lifeOf(pod)
	if !l.isStarted() && pod.DeletionTimestamp == nil {
		l.lacks = n.lackOf(pod)
		// The network comes after the volumes, and before the variables.
		if l.ip == "" && (l.lacks == nil || l.lacks.Reason != creating) {
			if l.ip = n.addresses.take(); pod.Spec.HostNetwork {
				l.ip = hostIP
			}
		}
		if l.cannotPull || l.lacks == nil && object.HasMissingImage(obj) {
			l.lacks = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", containersOf(pod)[0].Image)}
		} else if l.lacks == nil && !n.strikes(scenario.PodPullFails, obj) {
			l.start(pod)
		}
	}
	l.followImages(pod)
	return n.report(ctx, pod, l.status(pod))
}

func (n *Node) lifeOf(pod *corev1.Pod) *life {
	if n.lives[pod.UID] == nil {
		n.lives[pod.UID] = &life{now: n.now, boundAt: n.now()}
	}
	return n.lives[pod.UID]
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (n *Node) report(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	pod.Status = *status
	result, err := n.client.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	_, err = n.note(write{"update", "status", coreKey("Pod", pod.Namespace, pod.Name)}, result, err)
	return err
}

func (n *Node) advancePod(ctx context.Context, obj *unstructured.Unstructured) (how string, err error) {
	pod := typed[corev1.Pod](obj)
	if pod.Spec.NodeName == "" {
		return "", nil
	}
	switch l := n.lifeOf(pod); {
	case pod.DeletionTimestamp != nil:
		return n.finishDeletion(ctx, pod, l)
	case !l.isStarted() || l.ended != nil || l.ready || l.failsProbes || l.backsOff || hasEnded(pod):
		return "", nil
	case isOfJob(pod) && l.lostContainer:
		l.end(0)
		return "failed", nil
	case l.lostContainer, isOfJob(pod) && n.strikes(scenario.PodJobFails, obj):
		return "", nil
	case isOfJob(pod):
		l.end(0)
		return "finished", nil
	default:
		l.ready, l.readyFor = true, n.minReadyTime(obj)
		return "became ready", nil
	}
}

func isOfJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job"
}

// WentAway is the progress of a deleted Pod that the node lets go.
const WentAway = "went away"

// finishDeletion stops a Pod's containers, which gives it a terminal phase, and at the next turn lets it go.
func (n *Node) finishDeletion(ctx context.Context, pod *corev1.Pod, l *life) (how string, err error) {
	if l.ended == nil && !hasEnded(pod) {
		l.end(stoppedStatus)
		return "stopped", nil
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return "", nil
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	done, err := n.note(write{"delete", "", coreKey("Pod", pod.Namespace, pod.Name)}, nil, n.client.Pods(pod.Namespace).Delete(ctx, pod.Name, options))
	if !done {
		return "", err
	}
	return WentAway, nil
}

// minReadyTime is how long a Pod must have been ready for its workload to count it as available.
func (n *Node) minReadyTime(pod *unstructured.Unstructured) int64 {
	if ref := metav1.GetControllerOf(pod); ref != nil {
		if owner := n.mirror.Get(object.OwnerKey(pod, ref.APIVersion, ref.Kind, ref.Name)); owner != nil {
			return object.Field[int64](owner.Object, "spec", "minReadySeconds")
		}
	}
	return 0
}
