package cluster_test

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
)

var full = cluster.Site{Full: true}

func fullSpecs(s *stock) {
	It("shows what the run made and nothing that the cluster made of it, and resets both", func() {
		_, on := s.open(full)
		told, other := heard(on), s.as("other")
		applyOn(on, deployment("team", "web"), deployment("default", "api"),
			parse(`{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 80}]}}`),
			parse(`{apiVersion: v1, kind: Pod, metadata: {namespace: team, name: direct}, spec: {nodeName: one, containers: [{name: c, image: i}]}}`),
			parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, rules: [{apiGroups: [x], resources: [z], verbs: [get]}],
				metadata: {name: extra, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}}`),
			core("Secret", "kube-system", "applied"))
		other.create(core("Secret", "default", "untold"))
		node, addOns := other.create(core("Node", "", "one")), other.create(core("Secret", "kube-system", "add-on"))
		DeferCleanup(other.delete, node)
		DeferCleanup(other.delete, addOns)
		Eventually(other.pods, patience).WithArguments("team").Should(HaveLen(3))
		Eventually(other.pods, patience).WithArguments("default").Should(HaveLen(2))

		want := []string{"ClusterRole/extra", "Deployment/default/api", "Deployment/team/web", "Namespace/team",
			"Pod/team/direct", "Secret/default/untold", "Secret/kube-system/applied", "Service/default/api"}
		Expect(shown(on)).To(Equal(want))
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		Expect(told()).To(HaveLen(len(want)))
		Expect(other.exists(core("Namespace", "", "team"))).To(BeFalse())
		Expect(other.exists(core("ConfigMap", "team", "kube-root-ca.crt"))).To(BeFalse())
		Expect(other.pods("team")).To(BeEmpty())
		Expect(other.pods("default")).To(BeEmpty())
		Expect(other.get(node)).To(Equal(node))
		Expect(other.get(addOns)).To(Equal(addOns))
	})

	It("puts back one of the cluster's own objects that a step changed", func() {
		other := s.as("other")
		node := other.create(core("Node", "", "one"))
		DeferCleanup(other.delete, node)
		_, on := s.open(full)
		Expect(on.Writer.Patch(ctx, object.KeyOf(node), types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`), "")).To(Succeed())
		Expect(shown(on)).To(ConsistOf("Node/one"))
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		Expect(other.get(node).GetLabels()).To(BeEmpty())
		other.patch(node, `{"metadata":{"labels":{"c":"d"}}}`)
		Expect(shown(on)).To(BeEmpty())
	})

	It("is not idle until the real controllers have finished a deletion, even of a new kind", func() {
		_, on := s.open(full)
		Expect(on.Writer.SetCRDs(ctx, []*unstructured.Unstructured{widgetCRD})).To(Succeed())
		owner := widget("spec: {}")
		owner.SetNamespace("default")
		applyOn(on, owner, ownedBy(configMap("dependent"), owner), core("Secret", "doomed", "a"))
		Expect(on.GC.Collect(ctx)).To(BeFalse())
		Expect(on.Writer.Delete(ctx, object.KeyOf(owner), "")).To(Succeed())
		Expect(on.Writer.Delete(ctx, object.Key{Kind: "Namespace", Name: "doomed"}, "")).To(Succeed())
		Eventually(on.GC.Collect, patience).WithArguments(ctx).Should(BeFalse())
		Expect(on.Mirror.Snapshot()).To(BeEmpty())
	})

	It("never shows the namespace controller a namespace that the next run may use again", func() {
		_, on := s.open(full)
		on.Mirror.Subscribe(func(change object.Change) {
			defer GinkgoRecover()
			if ns := change.New; ns != nil && ns.GetKind() == "Namespace" && ns.GetDeletionTimestamp() != nil {
				Expect(ns.Object["spec"]).To(BeEmpty())
			}
		})
		for range 3 {
			applyOn(on, core("Secret", "team", "a"))
			Expect(shown(on)).To(ConsistOf("Namespace/team", "Secret/team/a"))
			Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		}
	})

	It("hides scaffolding and what it owns, but not its neighbours", func() {
		_, on := s.open(full)
		told, subject := heard(on), s.as("subject")
		remove := must(on.Writer.Install(ctx, []*unstructured.Unstructured{deployment("system", "subject"), core("ServiceAccount", "system", "subject")}))
		Eventually(on.Mirror.Scaffolding, patience).Should(HaveLen(6)) // With the namespace, a ReplicaSet and two Pods.
		subject.create(ownedBy(core("ConfigMap", "system", "lock"), &subject.pods("system")[0]))
		subject.create(core("Secret", "system", "output"))
		Expect(shown(on)).To(ConsistOf("Secret/system/output"))

		Expect(remove(ctx)).To(Succeed())
		Expect(subject.pods("system")).To(BeEmpty())
		Expect(paths(on.Mirror.Scaffolding())).To(ConsistOf("Namespace/system"))
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		Expect(subject.exists(core("Namespace", "", "system"))).To(BeFalse())
		Expect(told()).To(HaveLen(1))
	})

	It("syncs through the watch cache", func() {
		_, on := s.open(full)
		subject := s.as("subject")
		for i := range 30 {
			obj := subject.create(configMap("c" + strconv.Itoa(i)))
			on.Mirror.Wrote(object.KeyOf(obj), must(strconv.ParseUint(obj.GetResourceVersion(), 10, 64)))
			Expect(on.Mirror.Sync(ctx)).To(Succeed())
			Expect(on.Mirror.Snapshot()).To(HaveLen(1))
			Expect(subject.on(obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{})).To(Succeed())
			on.Mirror.Wrote(object.KeyOf(obj), 0)
			Expect(on.Mirror.Sync(ctx)).To(Succeed())
			Expect(on.Mirror.Snapshot()).To(BeEmpty())
		}
	})
}

func outageSpecs(s *stock) {
	It("connects, syncs and resets beside an aggregated API that is down and a kind that cannot be listed", func() {
		other := s.as("other")
		DeferCleanup(other.delete, other.create(parse(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
			spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: none}}}`)))
		role := other.create(parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: limited}, rules: [
			{apiGroups: [""], resources: [namespaces, configmaps], verbs: ["*"]}, {apiGroups: [""], resources: [secrets], verbs: [create]},
			{apiGroups: [apiextensions.k8s.io], resources: ["*"], verbs: [list, watch]}]}`))
		DeferCleanup(other.delete, role)
		DeferCleanup(other.delete, other.create(parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: limited},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: limited}, subjects: [{kind: User, name: limited}]}`)))
		config := *s.config
		config.Impersonate.UserName = "limited"

		_, on := (&stock{config: &config}).open(borrowed)
		applyOn(on, configMap("a"))
		Expect(on.Writer.Apply(ctx, core("Secret", "default", "a"))).To(MatchError(ContainSubstring("cannot be listed")))
		Expect(shown(on)).To(ConsistOf("ConfigMap/default/a"))
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		Expect(other.exists(configMap("a"))).To(BeFalse())
	})

	It("follows the cluster across a restart of its API server", func() {
		_, on := s.open(full)
		applyOn(on, configMap("before"), core("Secret", "default", "stays"))
		Expect(on.Mirror.Sync(ctx)).To(Succeed())
		told, back := heard(on), s.crash()
		on.Mirror.Wrote(object.Key{}, 0)
		synced := make(chan error, 1)
		go func() { synced <- on.Mirror.Sync(ctx) }()
		Consistently(synced).ShouldNot(Receive())
		back()
		Eventually(synced, patience).Should(Receive(Succeed()))
		Expect(on.Alive(ctx)).To(BeTrue())

		s.as("subject").delete(configMap("before"))
		s.as("subject").create(configMap("after"))
		Expect(shown(on)).To(ConsistOf("ConfigMap/default/after", "Secret/default/stays"))
		Expect(told()).To(SatisfyAll(HaveLen(2), HaveKey("ConfigMap/default/before"), HaveKey("ConfigMap/default/after")))
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
	})
}

var _ = Describe("Install on a bare server", func() {
	It("hides what it creates, and leaves alone what was there", func() {
		applyOn(c, configMap("given"))
		remove := must(c.Writer.Install(ctx, []*unstructured.Unstructured{configMap("given"), core("Secret", "system", "a")}))
		Expect(shown(c)).To(ConsistOf("ConfigMap/default/given"))
		Expect(paths(c.Mirror.Scaffolding())).To(ConsistOf("Namespace/system", "Secret/system/a"))
		Expect(remove(ctx)).To(Succeed())
		Expect(shown(c)).To(ConsistOf("ConfigMap/default/given"))
		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(c.Mirror.Scaffolding()).To(BeEmpty())
		applyOn(c, core("Secret", "system", "a"))
		Expect(shown(c)).To(ConsistOf("Namespace/system", "Secret/system/a"))
	})
})
