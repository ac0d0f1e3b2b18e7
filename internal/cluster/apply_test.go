package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

var _ = Describe("Apply", func() {
	const path = "Widget/default/w"
	key := object.Key{Group: "a.example.com", Kind: "Widget", Name: "w"}

	It("settles the namespace, and leaves its argument alone", func() {
		given := widget(`spec: {size: 1}, status: {conditions: [{type: Ready, status: "True"}]}`)
		before := given.DeepCopy()
		Expect(c.Writer.Apply(ctx, given)).To(Succeed())
		Expect(given).To(Equal(before))
		mustApply(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fresh, name: a}}`)
		mustApply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {namespace: stray, name: r}}`)

		all := synced()
		Expect(all).To(SatisfyAll(HaveLen(4), HaveKey(path), HaveKey("Namespace/fresh"), HaveKey("ConfigMap/fresh/a"), HaveKey("ClusterRole/r")))
		Expect(all[path].GetManagedFields()).To(BeEmpty())
	})

	It("asks in a dry run about labels and annotations too, and stores nothing", func() {
		Expect(c.Writer.Apply(ctx, widget(`spec: {size: 1}`))).To(Succeed())
		edited := widget(`spec: {size: 2}`)
		edited.SetLabels(map[string]string{"tier": "gold"})
		Expect(c.Writer.DryRun(ctx, edited)).To(Succeed())
		edited.SetAnnotations(map[string]string{"no key": "a"})
		Expect(c.Writer.DryRun(ctx, edited)).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
		edited.SetAnnotations(nil)
		edited.SetLabels(map[string]string{"tier": "no value"})
		Expect(c.Writer.DryRun(ctx, edited)).To(MatchError(apierrors.IsInvalid, "IsInvalid"))
		Expect(synced()[path].GetLabels()).To(BeEmpty())
	})

	It("removes the fields that it set before, and keeps those of others", func() {
		Expect(c.Writer.Apply(ctx, widget(`spec: {size: 1, color: red}, status: {phase: a, note: b}`))).To(Succeed())
		Expect(c.Writer.Patch(ctx, key, types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`), "")).To(Succeed())
		Expect(c.Writer.Patch(ctx, key, types.MergePatchType, []byte(`{"status":{"theirs":"c"}}`), "status")).To(Succeed())

		Expect(c.Writer.Apply(ctx, widget(`spec: {size: 2}`))).To(Succeed())
		Expect(synced()[path].Object["status"]).To(HaveLen(3))
		Expect(c.Writer.Apply(ctx, widget(`spec: {size: 2}, status: {phase: z}`))).To(Succeed())

		got := synced()[path]
		Expect(got.Object["spec"]).To(Equal(map[string]any{"size": int64(2)}))
		Expect(got.Object["status"]).To(Equal(map[string]any{"phase": "z", "theirs": "c"}))
		Expect(got.GetFinalizers()).To(ConsistOf("example.com/hold"))
	})

	It("keeps the annotations of others when it drops its last", func() {
		annotated := widget(`spec: {size: 1}`)
		annotated.SetAnnotations(map[string]string{"ours": "a"})
		Expect(c.Writer.Apply(ctx, annotated)).To(Succeed())
		Expect(c.Writer.Patch(ctx, key, types.MergePatchType, []byte(`{"metadata":{"annotations":{"theirs":"b"}}}`), "")).To(Succeed())
		Expect(c.Writer.Apply(ctx, widget(`spec: {size: 1}`))).To(Succeed())
		Expect(synced()[path].GetAnnotations()).To(Equal(map[string]string{"theirs": "b"}))
	})

	It("merges the lists of built-in kinds, and a Secret's stringData", func() {
		const secret = `{apiVersion: v1, kind: Secret, metadata: {name: s, finalizers: [%s]}, stringData: {%s}}`
		key := mustApply(secret, "example.com/a", "one: x, two: z")
		Expect(c.Writer.Patch(ctx, key, types.JSONPatchType, []byte(`[{"op":"add","path":"/metadata/finalizers/-","value":"example.com/theirs"}]`), "")).To(Succeed())
		mustApply(secret, "example.com/b", "one: z")

		got := synced()["Secret/default/s"]
		Expect(got.Object["data"]).To(Equal(map[string]any{"one": "eg=="}))
		Expect(got.GetFinalizers()).To(ConsistOf("example.com/b", "example.com/theirs"))
	})

	It("stamps conditions at any depth, and keeps the time of one that stays", func() {
		const status = `status: {conditions: [{type: Ready, status: "True"%s}], parents: [{conditions: [{type: Accepted, status: "True"}]}]}`
		const format = `{apiVersion: a.example.com/v1, kind: Widget, metadata: {name: w}, ` + status + `}`
		mustApply(format, `, lastTransitionTime: "2001-01-01T00:00:00Z"`)
		first := synced()[path]
		parents, _, _ := unstructured.NestedSlice(first.Object, "status", "parents")
		Expect(parents).To(ConsistOf(HaveKeyWithValue("conditions", ConsistOf(HaveKey("lastTransitionTime")))))

		mustApply(format, "")
		Expect(synced()[path]).To(BeIdenticalTo(first))
	})

	It("writes the status of a built-in kind", func() {
		mustApply(`{apiVersion: v1, kind: Node, metadata: {name: one}, status: {conditions: [{type: Ready, status: "True"}]}}`)
		Expect(synced()["Node/one"].Object["status"]).To(HaveKeyWithValue("conditions", ConsistOf(HaveKeyWithValue("type", "Ready"))))
	})

	It("fills in an owner's uid", func() {
		dependent := parse(`{apiVersion: v1, kind: Secret, metadata: {name: s, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a}]}}`)
		Expect(c.Writer.Apply(ctx, dependent)).To(MatchError(ContainSubstring("owner ConfigMap default/a")))
		Expect(c.Writer.Apply(ctx, configMap("a"))).To(Succeed())
		Expect(c.Writer.Apply(ctx, dependent)).To(Succeed())
		all := synced()
		Expect(all["Secret/default/s"].GetOwnerReferences()).To(ConsistOf(HaveField("UID", all["ConfigMap/default/a"].GetUID())))
	})

	It("refuses unknown fields, on create and on update", func() {
		for _, valid := range []*unstructured.Unstructured{widget("spec: {}"), configMap("a")} {
			invalid := valid.DeepCopy()
			invalid.Object["bogus"] = map[string]any{"a": "b"}
			Expect(c.Writer.Apply(ctx, invalid)).To(MatchError(ContainSubstring(`unknown field "bogus"`)))
			Expect(c.Writer.Apply(ctx, valid)).To(Succeed())
			Expect(c.Writer.Apply(ctx, invalid)).To(MatchError(ContainSubstring(`unknown field "bogus"`)))
		}
	})

	It("refuses unknown kinds and versions, and takes any served version", func() {
		Expect(c.Writer.Apply(ctx, parse(`{apiVersion: v1, kind: Nothing, metadata: {name: a}}`))).To(MatchError(catalog.ErrUnknownKind))
		Expect(c.Writer.Apply(ctx, parse(`{apiVersion: a.example.com/v9, kind: Widget, metadata: {name: a}}`))).To(MatchError(catalog.ErrUnknownKind))
		mustApply(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: h},
			spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}`)
		Expect(synced()).To(HaveKey("HorizontalPodAutoscaler/default/h"))
	})
})

var _ = Describe("Delete", func() {
	It("gives a Pod on a node no grace period", func() {
		key := mustApply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: one, containers: [{name: c, image: i}]}}`)
		Expect(c.Writer.Delete(ctx, key, "")).To(Succeed())
		Expect(synced()).To(BeEmpty())
		Expect(c.Writer.Delete(ctx, key, "")).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})
})
