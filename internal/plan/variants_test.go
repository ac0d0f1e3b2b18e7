package plan_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A change that has passed", func() {
	variantsOf := func(order, child string) []plan.Run {
		GinkgoHelper()
		e, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(`{apiVersion: example.com/v1, kind: App, metadata: {name: a, labels: {team: web}}}`), nil, 1)
		Expect(err).NotTo(HaveOccurred())
		seen := &trace.Recording{Children: []*unstructured.Unstructured{testobj.Parse(child)}}
		changes := e.Changes(seen)
		base := changes[slices.IndexFunc(changes, func(run plan.Run) bool { return run.Matches(order) })]
		runs := e.Variants(plan.Base{Run: base, Seen: seen})
		for _, run := range runs {
			Expect(base.MayLeadTo(run.ID) && base.MayLeadTo(plan.FamilyEdits)).To(BeTrue())
		}
		return runs
	}
	config := func(metadata string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default, ` + metadata + `}, data: {k: v}}`
	}

	It("is followed by the removal of a label that came late", func() {
		runs := variantsOf("labels of *", config(""))
		Expect(runs).To(HaveLen(1))
		Expect(runs[0].Spec.Given[0].GetLabels()).To(HaveKey("team"))
		Expect(runs[0].Spec.Steps[0].Apply[0].GetLabels()).To(BeEmpty())
	})

	It("is followed by an edit of a child's first annotation that is plain text", func() {
		runs := variantsOf("its * edited", config(`annotations: {a: "{}", at: "2026-01-01T00:00:00Z", b.kubernetes.io/c: d, names: web}`))
		Expect(runs).To(HaveLen(1))
		Expect(plan.DescribeSpec(runs[0].Spec)).To(ConsistOf(HaveSuffix("metadata.annotations.names")))
		Expect(variantsOf("its * edited", config("generation: 1, annotations: {names: web}"))).To(BeEmpty())
	})
})
