package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func setCRDs(all ...*unstructured.Unstructured) {
	GinkgoHelper()
	Expect(c.Writer.SetCRDs(ctx, all)).To(Succeed())
}

// gadgetsDiscovered counts the forms of discovery, of two, that show the kind Gadget.
func gadgetsDiscovered() (forms int) {
	for _, legacy := range []bool{false, true} {
		client := discovery.NewDiscoveryClientForConfigOrDie(c.Config())
		client.UseLegacyDiscovery = legacy
		lists, _ := client.ServerPreferredResources() // A group that is going may fail.
		for _, list := range lists {
			for _, resource := range list.APIResources {
				if resource.Kind == "Gadget" {
					forms++
				}
			}
		}
	}
	return forms
}

var _ = Describe("CRDs", func() {
	const gadget = `{apiVersion: b.example.com/v1, kind: Gadget, metadata: {name: g, finalizers: [%s]}}`
	gadgetCRD := crd("Gadget", "b.example.com")
	stored := func(crd *unstructured.Unstructured) *unstructured.Unstructured {
		return must(direct.Resource(crds).Get(ctx, crd.GetName(), metav1.GetOptions{}))
	}

	It("are added and removed without touching the rest", func() {
		before := stored(widgetCRD)
		setCRDs(widgetCRD, gadgetCRD)
		Expect(gadgetsDiscovered()).To(Equal(2))
		mustApply(gadget, "example.com/hold")
		Expect(synced()).To(HaveKey("Gadget/default/g"))

		setCRDs(widgetCRD)
		Expect(gadgetsDiscovered()).To(BeZero())
		Expect(synced()).To(BeEmpty())
		Expect(c.Kinds.Resolve("Gadget")).Error().To(MatchError(catalog.ErrUnknownKind))
		Expect(c.Kinds.Resolve("Wigdet")).Error().To(MatchError(HaveSuffix(`did you mean "Widget"?`)))
		Expect(stored(widgetCRD)).To(Equal(before))
	})

	It("are put back after someone changed them", func() {
		patch := `[{"op":"remove","path":"/spec/versions/0/subresources"}]`
		Expect(c.Writer.Patch(ctx, object.KeyOf(widgetCRD), types.JSONPatchType, []byte(patch), "")).To(Succeed())
		Expect(c.Kinds.Resolve("Widget")).To(HaveField("HasStatus", false))
		setCRDs(widgetCRD)
		Expect(c.Kinds.Resolve("Widget")).To(HaveField("HasStatus", true))
		Expect(c.Writer.Apply(ctx, widget("status: {phase: a}"))).To(Succeed())
	})

	It("can be applied and deleted as steps", func() {
		changes := history(func() {})
		Expect(c.Writer.Apply(ctx, gadgetCRD)).To(Succeed())
		Expect(gadgetsDiscovered()).To(Equal(2))
		mustApply(gadget, "")
		Expect(c.Writer.Delete(ctx, object.KeyOf(gadgetCRD), "")).To(Succeed())
		Expect(gadgetsDiscovered()).To(BeZero())
		Expect(synced()).To(BeEmpty())
		Expect(changes()).To(HaveExactElements(HaveField("Old", BeNil()), HaveField("New", BeNil())))
	})

	It("are noticed when the controller makes them", func() {
		tell(direct.Resource(crds).Create(ctx, gadgetCRD, metav1.CreateOptions{}))
		gadgets := schema.GroupVersionResource{Group: "b.example.com", Version: "v1", Resource: "gadgets"}
		var created *unstructured.Unstructured
		Eventually(func() (err error) {
			created, err = direct.Resource(gadgets).Namespace("default").Create(ctx, parse(gadget, ""), metav1.CreateOptions{})
			return err
		}, "1m").Should(Succeed())
		tell(created, nil)

		Expect(synced()).To(HaveKey("Gadget/default/g"))
		kind, _ := c.Kinds.KindOf(gadgets.GroupResource())
		Expect(kind).To(Equal("Gadget"))
	})

	It("are refused when invalid or when their names clash", func() {
		Expect(c.Writer.SetCRDs(ctx, []*unstructured.Unstructured{configMap("a")})).To(MatchError(ContainSubstring("not a CustomResourceDefinition")))
		clash := crd("Other", "a.example.com")
		Expect(unstructured.SetNestedField(clash.Object, "Widget", "spec", "names", "kind")).To(Succeed())
		Expect(c.Writer.SetCRDs(ctx, []*unstructured.Unstructured{widgetCRD, clash})).To(MatchError(ContainSubstring("not accepted")))
		setCRDs(widgetCRD)
		Expect(c.Kinds.Resolve("Widget")).To(HaveField("Resource", "widgets"))
	})

	It("resolve by kind, with the core group winning a tie", func() {
		setCRDs(widgetCRD, crd("Widget", "b.example.com"))
		Expect(c.Kinds.Resolve("Widget")).Error().To(SatisfyAll(MatchError(catalog.ErrUnknownKind),
			MatchError(ContainSubstring("Widget.a.example.com or Widget.b.example.com"))))
		Expect(c.Kinds.Resolve("Widget.b.example.com")).To(HaveField("Group", "b.example.com"))
		Expect(c.Kinds.Resolve("Event")).To(HaveField("Group", ""))
		Expect(c.Kinds.Resolve("Deployment")).To(Equal(catalog.Resource{
			GroupVersionResource: schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
			Kind:                 "Deployment", Namespaced: true, HasStatus: true,
		}))
	})
})
