package kind

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

var _ = It("is ready only on what was reported since the restart", func(ctx SpecContext) {
	servers := testenv.Provider()
	DeferCleanup(servers.Close)
	config, _, err := servers.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	client := kubernetes.NewForConfigOrDie(config)
	core, create, update := client.CoreV1(), metav1.CreateOptions{}, metav1.UpdateOptions{}
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	restarted := time.Now()
	check := func(before past) error { return checkReady(ctx, client, before) }

	Expect(check(past{})).To(MatchError(ContainSubstring("serviceaccounts")))
	Expect(core.ServiceAccounts("default").Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("default")}, create)).Error().NotTo(HaveOccurred())

	node, err := core.Nodes().Create(ctx, &corev1.Node{ObjectMeta: named("node"), Status: corev1.NodeStatus{
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.2"}},
	}}, create)
	Expect(err).NotTo(HaveOccurred())
	lease := &coordinationv1.Lease{ObjectMeta: named("node"), Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: restarted}}}
	Expect(client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, lease, create)).Error().NotTo(HaveOccurred())
	Expect(check(past{})).To(MatchError("node node has not reported ready"), "a new Node is tainted")
	node.Spec.Taints = nil
	Expect(core.Nodes().Update(ctx, node, update)).Error().NotTo(HaveOccurred())

	endpoints := client.DiscoveryV1().EndpointSlices("default")
	slice, err := endpoints.Create(ctx, &discoveryv1.EndpointSlice{
		ObjectMeta: named("kubernetes"), AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}, {Addresses: []string{"192.0.2.2"}}},
	}, create)
	Expect(err).NotTo(HaveOccurred())
	Expect(check(past{})).To(MatchError(ContainSubstring("does not lead to the nodes")))
	slice.Endpoints = slice.Endpoints[1:]
	Expect(endpoints.Update(ctx, slice, update)).Error().NotTo(HaveOccurred())

	pod, err := core.Pods(metav1.NamespaceSystem).Create(ctx, &corev1.Pod{
		ObjectMeta: named("proxy"), Spec: corev1.PodSpec{HostNetwork: true, Containers: []corev1.Container{{Name: "c", Image: "i"}}},
	}, create)
	Expect(err).NotTo(HaveOccurred())
	Expect(check(past{})).To(MatchError("pod kube-system/proxy is not running"))
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "c", ContainerID: "containerd://1", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	}}
	Expect(core.Pods(metav1.NamespaceSystem).UpdateStatus(ctx, pod, update)).Error().NotTo(HaveOccurred())

	Expect(check(past{time: restarted.Add(-time.Second), containers: []string{"containerd://0"}})).To(Succeed())
	Expect(check(past{time: restarted.Add(time.Second)})).To(MatchError("node node has not reported ready"))
	Expect(check(past{containers: []string{"containerd://1"}})).To(MatchError("pod kube-system/proxy is not running"))
})
