package node

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// status returns what a kubelet would report. It keeps the conditions that others have set.
func (l *life) status(pod *corev1.Pod) *corev1.PodStatus {
	s := pod.Status.DeepCopy()
	s.HostIP, s.HostIPs, s.StartTime = hostIP, []corev1.HostIP{{IP: hostIP}}, &l.boundAt
	if l.ip != "" {
		s.PodIP, s.PodIPs = l.ip, []corev1.PodIP{{IP: l.ip}}
	}
	unready, initialized := "ContainersNotReady", condition(corev1.PodInitialized, l.isStarted() || len(pod.Spec.InitContainers) == 0, "ContainersNotInitialized")
	switch {
	case l.ended != nil && l.ended.ExitCode == 0 && !l.lostContainer:
		s.Phase, unready, initialized.Reason = corev1.PodSucceeded, "PodCompleted", "PodCompleted"
	case l.ended != nil:
		s.Phase, unready = corev1.PodFailed, "PodFailed"
	case l.isStarted():
		s.Phase = corev1.PodRunning
	}
	s.InitContainerStatuses, s.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		s.InitContainerStatuses = append(s.InitContainerStatuses, l.containerStatus(pod, c, c.RestartPolicy == nil))
	}
	for _, c := range pod.Spec.Containers {
		s.ContainerStatuses = append(s.ContainerStatuses, l.containerStatus(pod, c, false))
	}

	s.ObservedGeneration = pod.Generation
	containersReady := condition(corev1.ContainersReady, l.ready, unready)
	if l.ended == nil && !l.ready {
		containersReady.Message = fmt.Sprint("containers with unready status: ", unreadyAmong(pod, s, false))
	}
	if initialized.Status == corev1.ConditionFalse {
		initialized.Message = fmt.Sprint("containers with incomplete status: ", unreadyAmong(pod, s, true))
	}
	ready := containersReady
	ready.Type = corev1.PodReady
	if l.ready && !passesGates(pod) {
		ready = condition(corev1.PodReady, false, "ReadinessGatesNotReady")
	} else if l.ready {
		ready.LastTransitionTime = metav1.NewTime(l.now().Add(-time.Duration(l.readyFor+min(l.readyFor, 1)) * time.Second))
	}
	for _, c := range []corev1.PodCondition{
		condition(corev1.PodReadyToStartContainers, l.ip != "" && l.ended == nil, ""),
		initialized, ready, containersReady, condition(corev1.PodScheduled, true, ""),
	} {
		c.ObservedGeneration = pod.Generation
		setCondition(s, c, l.now())
	}
	return s
}

// unreadyAmong names the init containers that are not ready, or else the containers that keep running.
func unreadyAmong(pod *corev1.Pod, s *corev1.PodStatus, onlyInit bool) (names []string) {
	for i, c := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		isInit := i < len(s.InitContainerStatuses)
		keepsRunning := !isInit || pod.Spec.InitContainers[i].RestartPolicy != nil
		if !c.Ready && (onlyInit && isInit || !onlyInit && keepsRunning) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (l *life) containerStatus(pod *corev1.Pod, spec corev1.Container, runsOnce bool) corev1.ContainerStatus {
	s := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)}
	c := l.containers[spec.Name]
	if c != nil {
		s.ImageID, s.ContainerID = "simulated://"+c.image, c.id()
		s.RestartCount, s.LastTerminationState.Terminated = c.restarts, c.last
		s.Resources, s.AllocatedResources = &spec.Resources, spec.Resources.Requests
	}
	for _, mount := range spec.VolumeMounts {
		status := corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly}
		if mount.ReadOnly {
			status.RecursiveReadOnly = new(corev1.RecursiveReadOnlyDisabled)
		}
		s.VolumeMounts = append(s.VolumeMounts, status)
	}
	switch {
	case c != nil && runsOnce:
		s.Ready, s.State.Terminated = true, &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: c.startedAt, FinishedAt: c.startedAt}
	case c != nil && c.ended != nil:
		s.State.Terminated = c.ended
	case l.ended != nil:
		s.State.Terminated = l.ended
	case c != nil && l.backsOff && spec.Name == pod.Spec.Containers[0].Name:
		s.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off restarting failed container " + spec.Name}
	case c != nil:
		s.Ready, s.Started, s.State.Running = l.ready || c.staysReady, new(true), &corev1.ContainerStateRunning{StartedAt: c.startedAt}
	case len(pod.Spec.InitContainers) > 0:
		// Only the first init container gets as far as to lack an image or a variable.
		if s.State.Waiting = (&corev1.ContainerStateWaiting{Reason: "PodInitializing"}); l.lacks != nil && spec.Name == pod.Spec.InitContainers[0].Name {
			if s.State.Waiting.Message = l.lacks.Message; l.lacks.Reason != creating {
				s.State.Waiting.Reason = l.lacks.Reason
			}
		}
	case l.lacks != nil:
		s.State.Waiting = l.lacks
	default:
		s.State.Waiting = &corev1.ContainerStateWaiting{Reason: creating}
	}
	if ended := s.State.Terminated; ended != nil && c != nil {
		s.State.Terminated = ended.DeepCopy()
		s.State.Terminated.ContainerID = s.ContainerID
	}
	return s
}

func passesGates(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		})
	})
}

func condition(kind corev1.PodConditionType, holds bool, whyNot string) corev1.PodCondition {
	if holds {
		return corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: whyNot}
}

// setCondition keeps the time of one whose status stays.
func setCondition(status *corev1.PodStatus, c corev1.PodCondition, now metav1.Time) {
	if c.LastTransitionTime.IsZero() {
		c.LastTransitionTime = now
	}
	i := slices.IndexFunc(status.Conditions, func(old corev1.PodCondition) bool { return old.Type == c.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, c)
		return
	}
	if old := status.Conditions[i]; old.Status == c.Status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = c
}
