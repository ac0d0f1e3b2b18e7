package deployed

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

// ending is when a container ended. It is the present, since the API server stamps a Lease with its own clock.
var ending time.Time

// runningPod returns a ready pod, changed by each of the edits.
func runningPod(name string, edits ...func(*pod)) pod {
	p := pod{Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}}
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	p.main = corev1.ContainerStatus{ContainerID: name, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func restarted(p *pod) {
	p.main.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: metav1.NewTime(ending)}
}

func deletedWithGrace(seconds int64) func(*pod) {
	return func(p *pod) { p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(metav1.Now()), &seconds }
}

var _ = Describe("A Lease", Ordered, func() {
	var client kubernetes.Interface
	var tended leases

	BeforeAll(func() {
		DeferCleanup(proc.Cleanup)
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		config, stop, err := provider.Start(context.Background())
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stop)
		client = kubernetes.NewForConfigOrDie(config)
	})

	hold := func(ctx context.Context, holder string, acquired, renewed time.Duration) {
		GinkgoHelper()
		tended, ending = newLeases(client), time.Now().Truncate(time.Second)
		Expect(client.CoordinationV1().Leases("default").Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: "lock"},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: &holder, AcquireTime: new(metav1.NewMicroTime(ending.Add(acquired))), RenewTime: new(metav1.NewMicroTime(ending.Add(renewed))),
			},
		}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		DeferCleanup(func(ctx SpecContext) error {
			return unlessGone(client.CoordinationV1().Leases("default").Delete(ctx, "lock", metav1.DeleteOptions{}))
		})
	}
	holderAfter := func(ctx context.Context, pods ...pod) string {
		GinkgoHelper()
		Expect(tended.tend(ctx, pods)).To(Succeed())
		lease, err := client.CoordinationV1().Leases("default").Get(ctx, "lock", metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
		return *lease.Spec.HolderIdentity
	}

	DescribeTable("of a pod whose container was killed", func(ctx SpecContext, acquired, renewed time.Duration, holder, leader string) {
		hold(ctx, "pod-a_1", acquired, renewed)
		Expect(holderAfter(ctx, runningPod("pod-a", restarted))).To(Equal(holder))
		Expect(tended.leader).To(Equal(leader))
	},
		Entry("is freed if the dead container holds it", -time.Minute, 500*time.Millisecond, "", ""),
		Entry("is left to the new container", 2*time.Second, 2*time.Second, "pod-a_1", "pod-a"),
		Entry("is left while it could be either's", 900*time.Millisecond, 900*time.Millisecond, "pod-a_1", ""),
	)

	DescribeTable("of a holder whose clock is skewed", func(ctx SpecContext, acquired, renewed, endedAfter time.Duration, holder, leader string) {
		hold(ctx, "pod-a_1", acquired, renewed)
		ending = ending.Add(endedAfter)
		Expect(holderAfter(ctx, runningPod("pod-a", restarted))).To(Equal(holder))
		Expect(tended.leader).To(Equal(leader))
	},
		Entry("is freed when it ends, though renewed in the future", -time.Minute, 10*time.Minute, time.Minute, "", ""),
		Entry("is left while it lives, though renewed in the past", -10*time.Minute, -10*time.Minute, -time.Minute, "pod-a_1", "pod-a"),
	)

	It("is freed once its pod has gone in order, and not before", func(ctx SpecContext) {
		hold(ctx, "pod-a_1", 0, 0)
		Expect(holderAfter(ctx, runningPod("pod-a", deletedWithGrace(30)), runningPod("pod-b"))).To(Equal("pod-a_1"))
		Expect(holderAfter(ctx, runningPod("pod-b"))).To(BeEmpty())
	})

	It("is left for as long as the container of a pod that was deleted by force may live", func(ctx SpecContext) {
		hold(ctx, "pod-a_1", 0, 0)
		before := time.Now()
		holderAfter(ctx, runningPod("pod-a"))
		Eventually(func() string { return holderAfter(ctx) }).WithTimeout(time.Minute).WithPolling(tick).Should(BeEmpty())
		Expect(time.Since(before)).To(BeNumerically(">=", afterlife))
	})

	It("is neither freed nor removed if it is someone else's", func(ctx SpecContext) {
		hold(ctx, "stranger_1", -time.Hour, -time.Hour)
		holderAfter(ctx, runningPod("pod-a", deletedWithGrace(30)))
		Expect(tended.remove(ctx)).To(Succeed())
		Expect(holderAfter(ctx)).To(Equal("stranger_1"))
	})
})
