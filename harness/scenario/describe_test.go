package scenario_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
)

var _ = DescribeTable("Step.String", func(step, want string) {
	s := mustLoad(header + "  externals: [{name: db, command: [db]}]\n  steps:\n  - " + step)
	Expect(s.Spec.Steps[0].String()).To(Equal(want))
},
	EntryDescription("%[2]s"),
	Entry(nil, "{name: a name, restart: {}}", "a name"),
	Entry(nil, "apply: {apiVersion: v1, kind: Secret, metadata: {name: b, namespace: a}, stringData: {k: hunter2}}", "apply Secret a/b"),
	Entry(nil, "apply: "+times(3, configMap("a")), "apply ConfigMap a and 2 more"),
	Entry(nil, "patch: {object: {kind: W, namespace: a, name: b}, subresource: status, merge: {a: 1}}", "patch status of W a/b"),
	Entry(nil, "delete: "+configMap("a"), "delete ConfigMap a"),
	Entry(nil, "delete: {object: {kind: W, namespace: a, labels: {k: v}}, propagation: Orphan}", "delete W a/* with k=v (orphan)"),
	Entry(nil, "ready", "mark workloads ready"),
	Entry(nil, "call: {external: db, path: '/a?token=hunter2'}", "call db: GET /a"),
	Entry(nil, "exec: {command: [bin/tool, hunter2]}", "exec tool"),
	Entry(nil, "wait: 90s", "wait 1m30s"),
	Entry(nil, "restart: {kill: true}", "restart (killed)"),
	Entry(nil, "rollout", "rollout"),
	Entry(nil, "restartNode", "restart the nodes"),
	Entry(nil, "experiment: {type: podKill}", "experiment: pod kill"),
	Entry(nil, "experiment: {type: clockSkew, offset: -90s, duration: 5s}", "experiment: -1m30s clock skew for 5s"),
	Entry(nil, "experiment: "+meshObject("PodChaos", "{}"), "experiment: PodChaos a"),
	Entry(nil, "anyOrder: [restart, heal]", "in any order: restart and heal"),
	Entry(nil, "expect: {object: {kind: W}, absent: true}", "expect W is absent"),
	Entry(nil, "expect: {object: {kind: W}, absent: true, condition: {type: A, reason: B}}", "expect no W has A=True (B)"),
	Entry(nil, "expect: {object: {kind: W}, fields: {a: {b: 1, c: null}}, cel: self.a.b > 0}", "expect W has a.b=1 and no a.c and satisfies self.a.b > 0"),
	Entry(nil, `expect: {object: {kind: Secret}, fields: {stringData: {k: hunter2}}, cel: "self.stringData.k == 'hunter2'"}`,
		"expect Secret has the given stringData.k and satisfies its CEL rule"),
)

var _ = DescribeTable("Ref.Matches", func(ref scenario.Ref, namespace string, want bool) {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "x.io/v1", "kind": "W"}}
	obj.SetNamespace(namespace)
	obj.SetName("web-1")
	obj.SetLabels(map[string]string{"k": "v"})
	Expect(ref.Matches(obj)).To(Equal(want))
},
	Entry("anything", scenario.Ref{}, "a", true),
	Entry("a kind in all namespaces", scenario.Ref{Kind: "W.x.io"}, "a", true),
	Entry("another group", scenario.Ref{Kind: "W", APIVersion: "v1"}, "a", false),
	Entry("another version", scenario.Ref{Kind: "W", APIVersion: "x.io/v2"}, "a", true),
	Entry("a name in the default namespace", scenario.Ref{Name: "web-*"}, "default", true),
	Entry("a name elsewhere", scenario.Ref{Name: "web-1"}, "a", false),
	Entry("a name anywhere", scenario.Ref{Namespace: "*", Name: "web-1"}, "a", true),
	Entry("a cluster-scoped object", scenario.Ref{Kind: "W", Name: "web-1"}, "", true),
	Entry("one whose reference was defaulted", scenario.Ref{Kind: "W", Namespace: "default"}, "", true),
	Entry("one against a whole namespace", scenario.Ref{Namespace: "default"}, "", false),
	Entry("a label", scenario.Ref{Labels: map[string]string{"k": "v"}}, "a", true),
	Entry("an empty label that is missing", scenario.Ref{Labels: map[string]string{"j": ""}}, "a", false),
)
