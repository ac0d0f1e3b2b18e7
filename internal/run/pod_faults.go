package run

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// containerRestartLimit is how long a real kubelet is given to have a killed container ready again.
const containerRestartLimit = time.Minute

// podStriker carries out the faults of Pods. It implements [scenario.Pods].
type podStriker struct {
	*world
	pods *podRunner
	wait *waiter
	// lasting are the faults that are yet to be healed.
	lasting []scenario.PodFault
	// trouble is the latest crash loop among them, if any.
	trouble judge.Outage
}

func (s *podStriker) Strike(ctx context.Context, fault scenario.PodFault, source scenario.Source) error {
	if fault.Type.IsForNewPods() {
		s.pods.node.Arm(fault)
		s.lasting = append(s.lasting, fault)
		return nil
	}
	// A controller that waits on a timer may be about to make it.
	if err := s.wait.sleep(ctx, s.longestWait(), func() bool { return fault.Optional || len(s.running(fault)) > 0 }); err != nil {
		return err
	}
	pods := s.running(fault)
	if len(pods) == 0 && !fault.Optional {
		ref := fault.Pod
		ref.Kind = "running Pod"
		return NoObject(source, s.step, ref)
	}
	if !fault.All {
		pods = pods[:min(1, len(pods))]
	}
	return each(ctx, pods, func(ctx context.Context, pod *unstructured.Unstructured) error { return s.strike(ctx, fault, pod) })
}

func (s *podStriker) running(fault scenario.PodFault) []*unstructured.Unstructured {
	return slices.DeleteFunc(s.cluster.Mirror.Snapshot(), func(obj *unstructured.Unstructured) bool {
		return !fault.Pods().Matches(obj) || object.IsTerminating(obj) || object.Field[string](obj.Object, "status", "phase") != "Running"
	})
}

func (s *podStriker) strike(ctx context.Context, fault scenario.PodFault, pod *unstructured.Unstructured) (err error) {
	key := object.KeyOf(pod)
	s.recorder.Record(trace.Event{Type: trace.Fault, Object: key, Text: key.String() + " is " + fault.Type.Words()})
	outcome := "was " + fault.Type.Words()
	switch {
	case fault.Type.Removes():
		if err = s.remove(ctx, pod, fault.Type == scenario.PodEvicted); apierrors.IsTooManyRequests(err) {
			outcome, err = "was to be evicted, which its PodDisruptionBudget refused,", nil
			s.note("a PodDisruptionBudget refuses the eviction")
		}
	case fault.Type == scenario.PodUnready:
		s.lasting, err = append(s.lasting, fault), s.pods.node.FailProbes(ctx, pod)
	case fault.Type == scenario.PodCrashLoop:
		s.trouble = judge.Outage{Before: s.moment(), Workloads: []object.Key{object.WorkloadOrSelf(pod)}}
		s.lasting, err = append(s.lasting, fault), s.pods.node.CrashLoop(ctx, pod)
	case s.pods.isSimulated():
		err = s.pods.node.KillContainer(ctx, pod)
	default:
		err = s.killRealContainer(ctx, pod)
	}
	if err != nil {
		return stepError{fmt.Errorf("%s cannot be %s: %w", key, fault.Type.Words(), err)}
	}
	s.seen.StruckPods = append(s.seen.StruckPods, pod.GetUID())
	s.seen.Fired = append(s.seen.Fired, fmt.Sprintf("%s %s at step %d", key, outcome, s.step))
	return nil
}

func (s *podStriker) remove(ctx context.Context, pod *unstructured.Unstructured, evict bool) error {
	client, err := corev1client.NewForConfig(s.cluster.Config())
	if err != nil {
		return err
	}
	defer s.cluster.Mirror.Wrote(object.KeyOf(pod), 0)
	pods, options := client.Pods(pod.GetNamespace()), metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.GetUID()))}
	if evict {
		return pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.GetNamespace(), Name: pod.GetName()}, DeleteOptions: &options})
	}
	return pods.Delete(ctx, pod.GetName(), options)
}

func (s *podStriker) killRealContainer(ctx context.Context, pod *unstructured.Unstructured) error {
	name, _ := object.Items(pod.Object, "spec", "containers")[0]["name"].(string)
	idIn := func(pod *unstructured.Unstructured) string {
		return object.Field[string](object.Find(object.Items(pod.Object, "status", "containerStatuses"), "name", name), "containerID")
	}
	if err := s.cluster.Site().Nodes.Signal(ctx, object.Field[string](pod.Object, "spec", "nodeName"), idIn(pod), syscall.SIGKILL); err != nil {
		return err
	}
	return s.wait.sleep(ctx, containerRestartLimit, func() bool {
		current := s.find(object.KeyOf(pod))
		if object.Field[string](pod.Object, "spec", "restartPolicy") == "Never" {
			return !object.IsReadyPod(current)
		}
		return current == nil || idIn(current) != idIn(pod) && object.IsReadyPod(current)
	})
}

func (s *podStriker) isActive() bool { return len(s.lasting) > 0 }

// heal ends the lasting faults. It is an error if one that must strike a new Pod has found none.
func (s *podStriker) heal(ctx context.Context) error {
	if !s.isActive() {
		return nil
	}
	s.noteTrouble()
	struck, err := s.pods.node.Heal(ctx)
	for _, fault := range s.lasting {
		for _, key := range struck[fault.Type][:min(len(struck[fault.Type]), maxPodsTold)] {
			s.seen.Fired = append(s.seen.Fired, fmt.Sprintf("%s %s until step %d", key, untilHealed[fault.Type], s.step))
		}
		if err == nil && fault.Type.IsForNewPods() && !fault.Optional && len(struck[fault.Type]) == 0 {
			err = stepError{fmt.Errorf("a planned fault never fired: %s. It holds only the Pods that are created after it", fault)}
		}
	}
	s.lasting = nil
	return err
}

// noteTrouble observes a crash loop that has left its workload with no ready Pod.
func (s *podStriker) noteTrouble() {
	trouble := s.trouble
	s.trouble = judge.Outage{}
	serves := func(obj *unstructured.Unstructured) bool {
		return object.KeyOf(obj).IsCore("Pod") && object.IsReadyPod(obj) && slices.Contains(trouble.Workloads, object.WorkloadOrSelf(obj))
	}
	if trouble.Workloads != nil && !slices.ContainsFunc(s.cluster.Mirror.Snapshot(), serves) {
		trouble.After, s.seen.Trouble = s.moment(), &trouble
	}
}

const maxPodsTold = 10

var untilHealed = map[scenario.PodFaultType]string{
	scenario.PodPending: "was kept Pending", scenario.PodPullFails: "could not pull its image", scenario.PodJobFails: "was made to fail",
}
