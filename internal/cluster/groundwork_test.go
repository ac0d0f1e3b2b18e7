package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

var _ = Describe("Groundwork", func() {
	var given []*unstructured.Unstructured
	BeforeEach(func() {
		given = []*unstructured.Unstructured{
			parse(`{apiVersion: v1, kind: Namespace, metadata: {name: team}}`),
			parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: team, name: robot, labels: {old: "yes"}}}`),
		}
		for _, obj := range given {
			Expect(c.Apply(ctx, obj)).To(Succeed())
		}
		Expect(c.Sync(ctx)).To(Succeed())
		c.KeepGroundwork(given)
		DeferCleanup(func() { must(c.ReuseGroundwork(ctx, nil)) })
	})

	It("outlasts a reset that removes all else, and is still applied over as if just made", func() {
		apply(`{apiVersion: v1, kind: Secret, metadata: {namespace: team, name: made}}`)
		Expect(c.Reset(ctx)).To(Succeed())
		Expect(onServer("Secret", "ServiceAccount")).To(ConsistOf("ServiceAccount/team/robot"))
		Expect(c.ReuseGroundwork(ctx, given)).To(And(HaveLen(2), Equal(c.Snapshot())))

		apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: team, name: robot}}`)
		Expect(c.Sync(ctx)).To(Succeed())
		Expect(c.Snapshot()).To(HaveEach(WithTransform((*unstructured.Unstructured).GetLabels, Not(HaveKey("old")))))
	})

	It("goes when the next run gives something else", func() {
		Expect(c.Reset(ctx)).To(Succeed())
		Expect(c.ReuseGroundwork(ctx, given[:1])).To(BeEmpty())
		Expect(onServer("Namespace", "ServiceAccount")).NotTo(ContainElement(ContainSubstring("team")))
	})

	DescribeTable("goes as a whole when the run", func(touch func()) {
		touch()
		Expect(c.Reset(ctx)).To(Succeed())
		Expect(onServer("Namespace", "ServiceAccount")).NotTo(ContainElement(ContainSubstring("team")))
		Expect(c.ReuseGroundwork(ctx, given)).To(BeEmpty())
	},
		Entry("changed a part", func() { apply(`{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {a: b}}}`) }),
		Entry("deleted a part", func() {
			Expect(c.Delete(ctx, object.Key{Kind: "ServiceAccount", Namespace: "team", Name: "robot"}, metav1.DeletePropagationBackground)).To(Succeed())
		}),
	)
})
