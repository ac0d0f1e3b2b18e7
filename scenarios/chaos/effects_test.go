package chaos_test

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
)

// effect asserts what a fault does to the cluster. Chaos Mesh's word is no proof: it calls a rule injected that matches nothing.
type effect func(context.Context, Gomega)

// exited is how the reference controller answers the loss of its Lease.
func exited(ctx context.Context, g Gomega) {
	pods, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("apikey-system").List(ctx, metav1.ListOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pods.Items).To(ContainElement(HaveField("Status.ContainerStatuses",
		ContainElement(HaveField("LastTerminationState.Terminated", And(Not(BeNil()), HaveField("ExitCode", int32(1))))))))
}

// renewsAt reads the reference controller's clock from its Lease.
func renewsAt(offset time.Duration) effect {
	return func(ctx context.Context, g Gomega) {
		leases, err := kubernetes.NewForConfigOrDie(config).CoordinationV1().Leases("apikey-system").List(ctx, metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(leases.Items).To(ContainElement(HaveField("Spec.RenewTime",
			And(Not(BeNil()), HaveField("Time", BeTemporally("~", time.Now().Add(offset), time.Minute))))))
	}
}

// identityIsUpForWidget wants the identity server to have been started again by the time that there is a Widget.
func identityIsUpForWidget(ctx context.Context, g Gomega) {
	resource := schema.GroupVersionResource{Group: "specimens.reconverge.dev", Version: "v1", Resource: "widgets"}
	_, err := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace("default").Get(ctx, "demo", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	pods := must(kubernetes.NewForConfigOrDie(config).CoreV1().Pods("specimen-system").
		List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=identity"}))
	// Not g: to be ready later is too late.
	Expect(pods.Items).To(ConsistOf(HaveField("Status.ContainerStatuses",
		ConsistOf(And(HaveField("Ready", true), HaveField("RestartCount", BeNumerically(">", 0)))))))
}
