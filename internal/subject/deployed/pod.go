package deployed

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pod is a Pod and the status of the container that runs the program.
type pod struct {
	*corev1.Pod
	main corev1.ContainerStatus
}

func newPod(p *corev1.Pod, container string) pod {
	for _, status := range p.Status.ContainerStatuses {
		if status.Name == container {
			return pod{p, status}
		}
	}
	return pod{Pod: p}
}

func (p pod) running() bool { return p.main.State.Running != nil }

func (p pod) terminating() bool { return p.DeletionTimestamp != nil }

// workload is the same for a pod and its successors, also across a rollout.
func (p pod) workload() string {
	owner := metav1.GetControllerOf(p)
	if owner == nil {
		return p.Namespace + "/Pod/" + p.Name
	}
	return p.Namespace + "/" + owner.Kind + "/" + strings.TrimSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// finished reports whether the pod will never run again, as after an eviction.
func (p pod) finished() bool {
	return p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded
}

func (p pod) ready() bool {
	return p.running() && slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// lastEnd is the latest end of the container, or nil.
func (p pod) lastEnd() *corev1.ContainerStateTerminated {
	if end := p.main.State.Terminated; end != nil {
		return end
	}
	return p.main.LastTerminationState.Terminated
}

// obstacle is what keeps a workload from being ready. The zero value is none.
type obstacle struct {
	what string
	// lasting says that it is of a sort that seldom goes away by itself.
	lasting bool
}

// lastingReasons are why a container waits when its image or its configuration is wrong.
var lastingReasons = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
}

// obstacle says why a pod is not ready.
func (p pod) obstacle() obstacle {
	for _, c := range p.Status.Conditions {
		if c.Reason == corev1.PodReasonUnschedulable {
			return obstacle{fmt.Sprintf("pod %s cannot be scheduled: %s", p.Name, c.Message), true}
		}
	}
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			what := fmt.Sprintf("container %s of pod %s, with the image %s, is in %s: %s", status.Name, p.Name, status.Image, waiting.Reason, waiting.Message)
			return obstacle{strings.TrimSuffix(what, ": "), slices.Contains(lastingReasons, waiting.Reason)}
		}
	}
	return obstacle{what: "pod " + p.Name + " is not ready"}
}

// obstacleAmong says why pods are not the wanted number of ready ones. A doomed container's status is out of date.
func obstacleAmong(pods []pod, wanted int, doomed map[string]bool) obstacle {
	ready := 0
	for _, p := range pods {
		switch {
		case p.terminating():
			return obstacle{what: "pod " + p.Name + " is still terminating"}
		case p.finished():
		case !p.ready():
			return p.obstacle()
		case !doomed[p.main.ContainerID]:
			ready++
		}
	}
	switch alive := len(slices.DeleteFunc(slices.Clone(pods), pod.finished)); {
	case alive == 0 && wanted > 0:
		return obstacle{what: "it has no pod"}
	case ready != wanted || alive != wanted:
		return obstacle{what: fmt.Sprintf("it has %d pods, %d of them new and ready, and wants %d", alive, ready, wanted)}
	}
	return obstacle{}
}
