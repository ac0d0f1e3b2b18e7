package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = DescribeTable("Each step says what it changes", func(spec string, lines ...string) {
	Expect(plan.DescribeSpec(testobj.Scenario(spec).Spec)).To(Equal(lines))
},
	Entry("in three applies of one object", "\n steps: [{apply: "+configMap("a", "x")+"}, {apply: "+configMap("a", "z")+"}, {apply: "+configMap("a", "w")+"}]",
		"apply ConfigMap a", "update ConfigMap a: data.k", "update ConfigMap a: data.k (again, #2)"),
	Entry("in a given Secret, without its values", `
 given: {apiVersion: v1, kind: Secret, metadata: {name: s, labels: {gone: x}}, stringData: {k: hunter2, same: x}}
 steps: [{apply: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}, stringData: {k: hunter3, same: x}}}]`,
		"update Secret default/s: metadata.labels.gone, stringData.k"),
	Entry("or that it changes nothing", "\n given: "+configMap("a", "x")+"\n steps: [{apply: "+configMap("a", "x")+"}]",
		"apply ConfigMap a as before"),
	Entry("among new objects", "\n given: "+configMap("a", "x")+"\n steps: [{apply: ["+configMap("a", "z")+", "+configMap("b", "x")+"]}]",
		"apply ConfigMap b; update ConfigMap a: data.k"),
	Entry("but not in an object that was deleted", "\n given: "+configMap("a", "x")+"\n steps: [{delete: {kind: ConfigMap, name: a}}, {apply: "+configMap("a", "z")+"}]",
		"delete ConfigMap a", "apply ConfigMap a"),
	Entry("in patches", `
 steps:
 - patch: {object: {kind: Secret, name: s}, merge: {data: {a: null, b: eA==, c: eA==, d: eA==}}}
 - patch: {object: {kind: Secret, name: s}, json: [{op: test, path: /type, value: x}, {op: remove, path: /metadata/labels/a~1b}]}`,
		"patch Secret s: data.a, data.b, data.c and 1 more", "patch Secret s: metadata.labels.a/b"),
	Entry("in a patch that is a whole manifest", "\n steps: [{patch: {object: {kind: ConfigMap, name: a}, merge: "+configMap("a", "z")+"}}]",
		"patch ConfigMap a: data.k"),
	Entry("unless it has a name", "\n given: "+configMap("a", "x")+"\n steps: [{name: grow, apply: "+configMap("a", "z")+"}]", "grow"),
)
