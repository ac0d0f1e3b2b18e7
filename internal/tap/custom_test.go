package tap_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/trace"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

var _ = Describe("an informer of a custom resource", Ordered, func() {
	widgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}
	create := func(resource schema.GroupVersionResource, namespace, text string) {
		obj := &unstructured.Unstructured{}
		Expect(yaml.Unmarshal([]byte(text), obj)).To(Succeed())
		must(dynamic.NewForConfigOrDie(upstream).Resource(resource).Namespace(namespace).Create(ctx, obj, metav1.CreateOptions{}))
	}
	BeforeAll(func() {
		create(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}, "", widgetCRD)
		Eventually(func() error {
			return errOf(dynamic.NewForConfigOrDie(upstream).Resource(widgets).List(ctx, metav1.ListOptions{}))
		}).Should(Succeed())
	})

	DescribeTable("starts from a stale view, resumes a closed watch and catches up", func(newInformer func(*rig) cache.SharedIndexInformer) {
		r := newRig()
		create(widgets, r.namespace, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: old}}")
		r.add("of-another-kind") // The view's revision is then none of a Widget's.
		r.arm("type: staleView, match: {kind: Widget.example.com}")
		create(widgets, r.namespace, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: new}}")

		informer := newInformer(r)
		running, stop := context.WithCancel(ctx)
		defer stop()
		go informer.RunWithContext(running)
		Eventually(r.Status).Should(And(HaveField("Watching", HaveLen(1)), HaveField("Busy", false)))
		Eventually(informer.GetStore().ListKeys).Should(ConsistOf(r.namespace + "/old"))

		r.arm("type: closeWatch")
		Eventually(r.busy).Should(BeFalse())
		Expect(r.recorded(trace.Watch)).To(BeEmpty())
		r.faults.Heal("")
		Eventually(informer.GetStore().ListKeys).Should(HaveLen(2))
		Expect(r.recorded(trace.Request)).To(HaveExactElements("watch 422 Invalid", "list 200", "watch 200", "watch 200"))
		Expect(r.recorded(trace.Watch)).To(ConsistOf("ADDED new"))
	},
		Entry("whole", func(r *rig) cache.SharedIndexInformer {
			return dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(r.config(usual)), widgets, r.namespace, 0, nil, nil).Informer()
		}),
		Entry("metadata only", func(r *rig) cache.SharedIndexInformer {
			return metadatainformer.NewFilteredMetadataInformer(metadata.NewForConfigOrDie(r.config(usual)), widgets, r.namespace, 0, nil, nil).Informer()
		}),
	)
})
