package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A detour", func() {
	app := func(spec string) scenario.Objects {
		return testobj.Objects(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`)
	}
	crds := testobj.Objects(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: apps.example.com},
		spec: {group: example.com, names: {kind: App}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
		tier: {enum: [a, b, c]}}}}}}}]}}`)

	DescribeTable("makes the same update from values that neither version has", func(old, update, third string) {
		spec := scenario.Spec{CRDs: crds, Given: app(old), Steps: []scenario.Step{{Apply: app(update)}}}
		detour, possible := plan.Detour(spec)
		Expect(possible).To(Equal(third != old))
		Expect(detour.Given).To(Equal(app(third)))
		Expect(detour.Steps).To(Equal(spec.Steps))
		Expect(spec.Given).To(Equal(app(old)))
	},
		Entry("a number", "size: 2, name: kept", "size: 3, name: kept", "size: 4, name: kept"),
		Entry("a tag", "image: app-1.9", "image: app-1.10", "image: app-1.11"),
		Entry("an item", "hosts: [a, b]", "hosts: [a, c]", "hosts: [a, xb]"),
		Entry("an enum", "tier: a", "tier: b", "tier: c"),
		Entry("none for a switch", "tls: true", "tls: false", "tls: true"),
	)
})
