package main

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = DescribeTable("An object over the server's limit is bad input", func(spec string, kilobytes int) {
	file := testobj.ScenarioFile(strings.Replace(spec, "LONG", strings.Repeat("x", kilobytes<<10), 1))
	output := reconverge(result.ExitBadInput, "run", file, "--jobs=1", "--", quirk, "idle")
	Expect(output).To(MatchRegexp(`scenario\.yaml:\d+: .*too large`))
},
	Entry("a CRD over etcd's", longCRD, 1700),
	Entry("a CRD over that of etcd's client", longCRD, 2500),
	Entry("a CRD over that of a request", longCRD, 3500),
	Entry("a patch", `
 steps:
 - apply:
    apiVersion: v1
    kind: PodTemplate
    metadata: {name: a}
    template: {spec: {containers: [{name: a, image: a}]}}
 - patch:
    object: {kind: PodTemplate, name: a}
    json: [{op: add, path: /template/spec/containers/0/args, value: [LONG]}]`, 2500),
)

var _ = It("A name that cannot be in a URL is bad input", func() {
	file := testobj.ScenarioFile(`
 steps: [apply: {apiVersion: v1, kind: Service, metadata: {name: a/b}, spec: {ports: [{port: 80}]}}]`)
	Expect(reconverge(result.ExitBadInput, "run", file, "--jobs=1", "--", quirk, "idle")).To(ContainSubstring("a/b"))
})

var _ = It("A patch with a stale resourceVersion is bad input", func() {
	file := testobj.ScenarioFile(`
 steps: [apply: ` + source + `, patch: {object: {kind: ConfigMap, name: source}, merge: {metadata: {resourceVersion: "1"}}}]`)
	Expect(reconverge(result.ExitBadInput, "run", file, "--jobs=1", "--", quirk, "idle")).To(ContainSubstring("cannot patch"))
})

const longCRD = `
 steps: [restart]
 crds:
 - apiVersion: apiextensions.k8s.io/v1
   kind: CustomResourceDefinition
   metadata: {name: apps.shop.test}
   spec:
    group: shop.test
    scope: Namespaced
    names: {kind: App, plural: apps}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: LONG}}}]`
