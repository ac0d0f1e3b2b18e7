package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

var _ = Describe("Prerequisites", func() {
	var given []*unstructured.Unstructured
	BeforeEach(func() {
		given = []*unstructured.Unstructured{
			parse(`{apiVersion: v1, kind: Namespace, metadata: {name: team}}`),
			parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: team, name: robot, labels: {old: "yes"}}}`),
		}
		for _, obj := range given {
			Expect(c.Writer.Apply(ctx, obj)).To(Succeed())
		}
		Expect(c.Mirror.Sync(ctx)).To(Succeed())
		c.Cleaner.KeepPrerequisites(given)
		DeferCleanup(func() { must(c.Cleaner.ReusePrerequisites(ctx, nil)) })
	})

	It("outlasts a reset that removes all else, and is still applied over as if just made", func() {
		mustApply(`{apiVersion: v1, kind: Secret, metadata: {namespace: team, name: made}}`)
		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(onServer("Secret", "ServiceAccount")).To(ConsistOf("ServiceAccount/team/robot"))
		Expect(c.Cleaner.ReusePrerequisites(ctx, given)).To(And(HaveLen(2), Equal(c.Mirror.Snapshot())))

		mustApply(`{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: team, name: robot}}`)
		Expect(c.Mirror.Sync(ctx)).To(Succeed())
		Expect(c.Mirror.Snapshot()).To(HaveEach(WithTransform((*unstructured.Unstructured).GetLabels, Not(HaveKey("old")))))
	})

	It("goes when the next run gives something else", func() {
		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(c.Cleaner.ReusePrerequisites(ctx, given[:1])).To(BeEmpty())
		Expect(onServer("Namespace", "ServiceAccount")).NotTo(ContainElement(ContainSubstring("team")))
	})

	DescribeTable("goes as a whole when the run", func(touch func()) {
		touch()
		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(onServer("Namespace", "ServiceAccount")).NotTo(ContainElement(ContainSubstring("team")))
		Expect(c.Cleaner.ReusePrerequisites(ctx, given)).To(BeEmpty())
	},
		Entry("changed a part", func() { mustApply(`{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {a: b}}}`) }),
		Entry("deleted a part", func() {
			Expect(c.Writer.Delete(ctx, object.Key{Kind: "ServiceAccount", Namespace: "team", Name: "robot"}, metav1.DeletePropagationBackground)).To(Succeed())
		}),
	)
})
