package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A Deployment among the manifests", func() {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {containers: [{name: main, image: "web:1"}]}}}}`

	It("is scaled and given another image, if the controller makes a child for it", func() {
		child := testobj.Parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: size, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]}}`)
		editors := explore(deployment).Editors(&trace.Recording{Children: []*unstructured.Unstructured{child}})
		Expect(editors).To(HaveLen(1))
		Expect(edits.Names(editors[0].Fields)).To(ContainElements("spec.replicas", "spec.template.spec.containers[0].image", "spec.template.metadata.annotations"))
	})

	It("is left alone otherwise", func() {
		Expect(explore(deployment).Editors(&trace.Recording{})).To(BeEmpty())
	})
})
