package cluster_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

// onServer lists the paths of some kinds' objects without the mirror.
func onServer(kinds ...string) (paths []string) {
	for _, kind := range kinds {
		for _, item := range must(direct.Resource(must(c.Kinds.Resolve(kind)).GroupVersionResource).List(ctx, metav1.ListOptions{})).Items {
			paths = append(paths, object.KeyOf(&item).Path())
		}
	}
	return paths
}

func deadURL() string { return fmt.Sprintf("https://127.0.0.1:%d", must(proc.FreePort())) }

var _ = Describe("Reset", func() {
	It("removes what a run made, whatever holds it, and keeps the CRDs", func() {
		kinds := []string{"Namespace", "Widget", "Lease", "Event", "Pod", "PersistentVolumeClaim", "ClusterRole", "ValidatingWebhookConfiguration"}
		before := onServer(kinds...)
		for range 2 {
			mustApply(`{apiVersion: v1, kind: Namespace, metadata: {name: team, finalizers: [example.com/hold]}}`)
			mustApply(`{apiVersion: a.example.com/v1, kind: Widget, metadata: {namespace: team, name: w, finalizers: [example.com/hold]}}`)
			mustApply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: kube-system, name: leader}}`)
			mustApply(`{apiVersion: v1, kind: Event, metadata: {namespace: team, name: e}, involvedObject: {namespace: team}}`)
			mustApply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: one, containers: [{name: c, image: i}]}}`)
			mustApply(claim)
			mustApply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}`)
			mustApply(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: going, name: a, finalizers: [example.com/hold]}}`)
			Expect(c.Writer.Delete(ctx, object.Key{Kind: "Namespace", Name: "going"}, metav1.DeletePropagationForeground)).To(Succeed())
			must(c.GC.Collect(ctx))
			mustApply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: dead},
				webhooks: [{name: dead.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q},
				rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"]}]}]}`, deadURL())
			Eventually(func() error { return c.Writer.Apply(ctx, configMap("probe")) }, "1m").Should(MatchError(ContainSubstring("dead.example.com")))

			Expect(c.Cleaner.Reset(ctx)).To(Succeed())
			Expect(c.Mirror.Snapshot()).To(BeEmpty())
			Expect(onServer(kinds...)).To(ConsistOf(before))
		}
	})

	It("restores inventory that was changed or deleted", func() {
		roles := direct.Resource(schema.GroupVersionResource{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"})
		rules := func(name string) any { return must(roles.Get(ctx, name, metav1.GetOptions{})).Object["rules"] }
		role := func(name string) object.Key {
			return object.Key{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: name}
		}
		node, basic := rules("system:node"), rules("system:basic-user")
		Expect(c.Writer.Patch(ctx, role("system:node"), types.MergePatchType, []byte(`{"rules":null}`), "")).To(Succeed())
		Expect(c.Writer.Delete(ctx, role("system:basic-user"), "")).To(Succeed())
		mustApply(`{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {a: b}}}`)

		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(c.Mirror.Snapshot()).To(BeEmpty())
		Expect(rules("system:node")).To(Equal(node))
		Expect(rules("system:basic-user")).To(Equal(basic))
	})

	DescribeTable("is not wedged by a conversion webhook that has gone", func(storedVersion int) {
		converting := crd("Gadget", "b.example.com")
		versions, _, _ := unstructured.NestedSlice(converting.Object, "spec", "versions")
		second, _, _ := unstructured.NestedSlice(converting.Object, "spec", "versions")
		second[0].(map[string]any)["name"], second[0].(map[string]any)["storage"] = "v2", false
		Expect(unstructured.SetNestedSlice(converting.Object, append(versions, second...), "spec", "versions")).To(Succeed())
		setCRDs(converting)
		mustApply(`{apiVersion: b.example.com/v2, kind: Gadget, metadata: {name: g, finalizers: [example.com/hold]}}`)
		tell(direct.Resource(crds).Patch(ctx, converting.GetName(), types.JSONPatchType, fmt.Appendf(nil, `[
			{"op":"replace","path":"/spec/versions/0/storage","value":false},
			{"op":"replace","path":"/spec/versions/%d/storage","value":true},
			{"op":"replace","path":"/spec/conversion","value":{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"],"clientConfig":{"url":%q}}}}
		]`, storedVersion, deadURL()), metav1.PatchOptions{}))
		v2 := direct.Resource(schema.GroupVersionResource{Group: "b.example.com", Version: "v2", Resource: "gadgets"})
		Eventually(func() error { _, err := v2.List(ctx, metav1.ListOptions{}); return err }, "1m").Should(MatchError(ContainSubstring("conversion webhook")))
		Eventually(c.Kinds.Resolve, "1m").WithArguments("Gadget").Should(HaveField("Version", fmt.Sprint("v", storedVersion+1)))

		Expect(c.Cleaner.Reset(ctx)).To(Succeed())
		Expect(onServer("Gadget")).To(BeEmpty())
	},
		Entry("with objects in the stored version", 0),
		Entry("with objects in an older version", 1),
	)
})
