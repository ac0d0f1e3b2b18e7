package subject_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/subject"
)

var _ = Describe("a process", func() {
	It("finds a leaf and its authority in {webhookCertDir}, with no webhook in the scenario", func() {
		Expect(start(program("reads its certificate", "{webhookCertDir}")).exit().Output).To(Equal("chain of 2 authority false"))
	})

	It("that distrusts the tap is said to, whether it stays silent or ends", func() {
		r := start(program("distrusts")).awaitReady()
		Eventually(r.tap.TurnedAway).ShouldNot(BeEmpty())
		Expect(subject.Silence(r.Subject)).To(And(MatchError(subject.ErrSilent), MatchError(ContainSubstring("a TLS handshake failed"))))
		Expect(subject.Terminate(r.Subject)).To(Succeed())
		Expect(r.exit()).To(MatchError(ContainSubstring("the controller ended (exit status 0) after a TLS handshake failed")))
	})

	It("that never connects is asked whether it reads KUBECONFIG", func() {
		Expect(subject.Silence(start(script("exec sleep 600")).Subject)).To(MatchError(ContainSubstring("does it read KUBECONFIG")))
	})

	It("reaches the tap past the caller's proxy", func() {
		GinkgoT().Setenv("https_proxy", "http://127.0.0.1:1")
		GinkgoT().Setenv("NO_PROXY", "example.com")
		Expect(start(script(`echo "$NO_PROXY $no_proxy"`)).exit().Output).To(Equal("example.com,127.0.0.1 example.com,127.0.0.1"))
	})

	DescribeTable("has only its own Leases released", func(end func(rig)) {
		leases := kubernetes.NewForConfigOrDie(c.Config()).CoordinationV1().Leases("default")
		DeferCleanup(func() {
			Expect(leases.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})).To(Succeed())
		})
		for _, name := range []string{"given", "labelled"} {
			must(leases.Create(ctx, &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("other"), RenewTime: new(metav1.NowMicro())},
			}, metav1.CreateOptions{}))
		}
		r := start(program("leads")).awaitReady()
		must(leases.Patch(ctx, "lost", types.MergePatchType, []byte(`{"spec": {"holderIdentity": "other"}}`), metav1.PatchOptions{}))
		end(r)
		var holders []string
		for _, lease := range must(leases.List(ctx, metav1.ListOptions{})).Items {
			holders = append(holders, fmt.Sprint(lease.Name, ":", *lease.Spec.HolderIdentity))
		}
		Expect(holders).To(ConsistOf("given:other", "labelled:other", "lost:other", "own:"))
	},
		Entry("when it is killed", func(r rig) { Expect(r.Stop(ctx, true)).To(Succeed()) }),
		Entry("when it ends by itself", func(r rig) {
			Expect(subject.Terminate(r.Subject)).To(Succeed())
			Expect(r.exit().Panic).To(BeEmpty())
		}),
	)
})
