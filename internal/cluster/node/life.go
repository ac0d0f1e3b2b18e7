package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The exit statuses of a container that has failed, or that SIGTERM or SIGKILL has ended.
const (
	failedStatus  = 1
	stoppedStatus = 143
	killedStatus  = 137
)

// life is what the node knows of a Pod that is bound to it.
type life struct {
	now     func() metav1.Time
	boundAt metav1.Time
	// lacks is why it cannot start.
	lacks      *corev1.ContainerStateWaiting
	ip         string
	containers map[string]*container
	// ready says that its containers have had the time to become so, and failsProbes that a fault keeps them from it.
	ready, failsProbes bool
	// backsOff says that the first container waits to start again, and cannotPull that a pull has failed.
	backsOff, cannotPull bool
	// lostContainer says that one has ended for good, so that the Pod cannot be ready again.
	lostContainer bool
	// readyFor is how many seconds ago it is said to have become ready, so that no run waits out minReadySeconds.
	readyFor int64
	ended    *corev1.ContainerStateTerminated
}

type container struct {
	// name is unique on the node.
	name, image string
	startedAt   metav1.Time
	restarts    int32
	// staysReady says that it was ready when another of its Pod ended.
	staysReady bool
	// last is how its previous start ended, and ended is set if it has done so for good while others go on.
	last, ended *corev1.ContainerStateTerminated
}

func (c *container) id() string { return fmt.Sprintf("simulated://%s-%d", c.name, c.restarts) }

func (l *life) isStarted() bool { return l.containers != nil }

func (l *life) start(pod *corev1.Pod) {
	l.containers = map[string]*container{}
	for _, c := range containersOf(pod) {
		l.containers[c.Name] = &container{name: string(pod.UID) + "-" + c.Name, image: c.Image, startedAt: l.now()}
	}
}

// followImages restarts the containers whose image has been changed in place.
func (l *life) followImages(pod *corev1.Pod) {
	for _, spec := range pod.Spec.Containers {
		if c := l.containers[spec.Name]; c != nil && c.image != spec.Image && l.ended == nil {
			c.image = spec.Image
			l.restart(c, 0)
		}
	}
}

// crash ends the first container. The others go on.
func (l *life) crash(pod *corev1.Pod, exitStatus int32) {
	switch c := l.containers[pod.Spec.Containers[0].Name]; {
	case c == nil:
	case pod.Spec.RestartPolicy != corev1.RestartPolicyNever:
		l.restart(c, exitStatus)
	case len(pod.Spec.Containers) == 1:
		l.end(exitStatus)
	default:
		c.ended, l.lostContainer = l.termination(c.startedAt, exitStatus), true
		l.lose(c)
	}
}

// fail ends a try of a Job's Pod.
func (l *life) fail(pod *corev1.Pod) {
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		l.end(failedStatus)
		return
	}
	l.crash(pod, failedStatus)
	l.backsOff = true
}

func (l *life) restart(c *container, exitStatus int32) {
	c.last = l.termination(c.startedAt, exitStatus)
	c.last.ContainerID = c.id()
	c.startedAt, c.restarts = l.now(), c.restarts+1
	l.lose(c)
}

// lose makes one container unready, and with it the Pod.
func (l *life) lose(lost *container) {
	for _, c := range l.containers {
		c.staysReady = c != lost && (l.ready || c.staysReady)
	}
	l.ready = false
}

func (l *life) end(exitStatus int32) { l.ended, l.ready = l.termination(l.boundAt, exitStatus), false }

func (l *life) termination(startedAt metav1.Time, exitStatus int32) *corev1.ContainerStateTerminated {
	state := &corev1.ContainerStateTerminated{ExitCode: exitStatus, Reason: "Completed", StartedAt: startedAt, FinishedAt: l.now()}
	if exitStatus != 0 {
		state.Reason = "Error"
	}
	return state
}
