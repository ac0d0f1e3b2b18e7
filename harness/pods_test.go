package harness_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

// labeller labels each Pod or, if it has the bug, each name of a Pod once.
type labeller struct {
	client.Client
	onceOnly bool
	done     map[string]bool
}

func (l labeller) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if pod.Labels["seen"] != "" || l.onceOnly && l.done[pod.Name] {
		return reconcile.Result{}, nil
	}
	labelled := pod.DeepCopy()
	labelled.Labels["seen"], l.done[pod.Name] = "yes", true
	return reconcile.Result{}, client.IgnoreNotFound(l.Patch(ctx, labelled, client.MergeFrom(pod)))
}

var _ = It("Real workloads bring real time, and a Pod's fault shows the bug behind it", func() {
	labelling := func(onceOnly bool) harness.Suite {
		return harness.Suite{Within: shortDeadline, Setup: func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(mgr.GetClient(), labeller{mgr.GetClient(), onceOnly, map[string]bool{}}))
		}}
	}
	labels := map[string]string{"app": "db"}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db"}}}},
	}}
	evicted := &scenario.Scenario{Metadata: scenario.Metadata{Name: "evicted"}, Spec: scenario.Spec{
		Workloads: scenario.WorkloadsReal, Horizon: metav1.Duration{Duration: shortDeadline},
		Steps: []scenario.Step{apply(set), {PodFault: &scenario.PodFault{Type: scenario.PodEvicted}}},
	}}
	Expect(labelling(false).Run(GinkgoT(), evicted).Passed).To(Equal(1))
	Expect(labelling(true).Run(observe(), evicted).Findings).To(finding("lost-trigger", "Pod evicted", "metadata.labels.seen"))
})
