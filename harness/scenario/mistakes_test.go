package scenario_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
)

func times(n int, item string) string { return "[" + strings.Repeat(item+", ", n) + "]" }

// The mistake is always on the last line of the spec.
var _ = DescribeTable("A mistake is reported with its line", func(spec, words string) {
	write(files{"s.yaml": header + "  " + strings.ReplaceAll(spec, "\n", "\n  "), "empty.yaml": "---"})
	_, err := scenario.Load("s.yaml")
	expectMistake(err, fmt.Sprint("s.yaml:", 5+strings.Count(spec, "\n")), words)
},
	func(_, words string) string { return words },
	Entry(nil, "steps:\n- aply: a", `unknown field "aply" in a step; did you mean "apply"?`),
	Entry(nil, "subject:\n  image: a", "the choices are replicas, serviceAccount, quiet"),
	Entry(nil, "steps:\n- restrat", `did you mean "restart"?`),
	Entry(nil, "steps: restart", "steps must be a list, but it is text"),
	Entry(nil, "steps:\n- wait: 5", "wait must be a duration with a unit"),
	Entry(nil, "steps:\n- stop: {kill: 'true'}", "kill must be true or false"),
	Entry(nil, "steps: [restart]\nmaxOrders: 100001", "maxOrders must be from 1 to 100000"),
	Entry(nil, "steps: [restart]\nwithin: -1s", "within must not be negative"),
	Entry(nil, "sweep:\n- kill\n- kil", `unknown sweep "kil"; did you mean "kill"?`),
	Entry(nil, "subject: {serviceAccount: a}", "must be namespace/name"),
	Entry(nil, "steps: [restart]\nbaseline:", "baseline has no value"),
	Entry(nil, "baseline:\n  steps:\n  - anyOrder: [restart]", "takes no anyOrder"),
	Entry(nil, "compare:\n  ignore:\n  - {}", "would leave out everything"),
	Entry(nil, "compare:\n  rules:\n    clock: off\n    edit-keep: fail", `unknown rule "edit-keep"; did you mean "edit-kept"?`),
	Entry(nil, "compare:\n  rules:\n    clock: off\n    race: on", `rule race must be off or fail, not "on"`),
	Entry(nil, "compare:\n  healthy:\n  - {kind: Widget}", "an item of healthy needs the type"),
	Entry(nil, "compare:\n  healthy:\n  - {type: Ready=True}", "the status has a field of its own"),
	Entry(nil, "compare:\n  final:\n  - type: Denied\n    status: Ture", `did you mean "True"?`),
	Entry(nil, "compare:\n  final:\n  - type: Denied\n    kind: v1/Widget", "Kind or Kind.group"),
	Entry(nil, "externals:\n- {name: a, command: [a]}\n- {name: a, command: [a]}", "two externals"),

	Entry(nil, "given:\n- gone.yaml", "gone.yaml: no such file"),
	Entry(nil, "given:\n- empty.yaml", "empty.yaml: it holds no Kubernetes objects"),
	Entry(nil, "given: http://127.0.0.1:1/a.yaml", "URLs are not fetched"),
	Entry(nil, `given: "kind: Secret\nstringData: {a: hunter2}"`, "looks like a manifest as text"),
	Entry(nil, "given: {apiVersion: v1, kind: Secret, stringData: {a: hunter2}}", "the Secret has no metadata.name"),
	Entry(nil, "given: {kind: A, metadata: {name: a}}", "the A has no apiVersion"),
	Entry(nil, "given:\n  metadata:\n    namespace: no", "this is a boolean; put it in quotes"),
	Entry(nil, "crds:\n- "+configMap("a"), "put ConfigMap a under given"),

	Entry(nil, "steps:\n- stop\n- restartNode", "restartNode needs a running or paused controller"),
	Entry(nil, "steps:\n- pause\n- rollout", "rollout needs a running controller"),
	Entry(nil, "steps:\n- stop\n- experiment: {type: podKill}", "experiment needs a running controller"),
	Entry(nil, "steps:\n- experiment:", "exactly one of type and manifest"),
	Entry(nil, "steps:\n- experiment: {type: podKill, manifest: "+meshObject("PodChaos", "{}")+"}", "exactly one of type and manifest"),
	Entry(nil, "steps:\n- experiment: podKill", "write experiment: {type: podKill}"),
	Entry(nil, "steps:\n- experiment:\n    type: pod-kill", `did you mean "podKill"?`),
	Entry(nil, "steps:\n- experiment: {type: podKill, duration: 5s}", "takes no duration"),
	Entry(nil, "steps:\n- experiment: {type: partition, duration: 0s}", "duration must be from 1s to 1h"),
	Entry(nil, "steps:\n- experiment: {type: partition, latency: 1s}", "latency applies only"),
	Entry(nil, "steps:\n- experiment: {type: partition, offset: 1s}", "offset applies only"),
	Entry(nil, "steps:\n- experiment: {type: delay}", "needs a latency"),
	Entry(nil, "steps:\n- experiment: {type: clockSkew}", "needs an offset"),
	Entry(nil, "steps:\n- experiment: "+configMap("a"), "apiVersion is chaos-mesh.org/v1alpha1, not v1"),
	Entry(nil, "steps:\n- experiment: "+meshObject("Schedule", "{}"), "a Schedule is not a single experiment"),
	Entry(nil, "steps:\n- experiment: "+times(2, meshObject("PodChaos", "{}")), "this has 2 objects"),
	Entry(nil, "steps:\n- experiment:\n    "+meshObject("TimeChaos", "{duration: 30}"), "spec.duration must be from 1s"),

	Entry(nil, "steps:\n- name: a", "no action"),
	Entry(nil, "steps:\n- {restart: {}, wait: 1s}", "this has wait and restart"),
	Entry(nil, "steps:\n- apply:", "apply needs a path or an object"),
	Entry(nil, "steps:\n- anyOrder: []", "anyOrder has no steps"),
	Entry(nil, "steps:\n- expect: []", "expect is empty"),
	Entry(nil, "steps:\n- delete: {}", "exactly one of object and manifests"),
	Entry(nil, "steps:\n- delete: {object: {kind: A}, propagation: orphan}", `did you mean "Orphan"?`),
	Entry(nil, "steps:\n- patch: {object: {kind: A, name: a}}", "exactly one of merge and json"),
	Entry(nil, "steps:\n- patch: {object: {kind: A, name: a*}, merge: {a: 1}}", "patch changes one object"),
	Entry(nil, "steps:\n- patch:\n    object: {kind: A, name: a}\n    json:\n    - {op: add, path: a.b, value: hunter2}", "needs a path such as"),
	Entry(nil, "steps:\n- exec: {command: ls -l}", "command must be a list"),
	Entry(nil, "steps:\n- call: {external: db, path: /}", "declare it under spec.externals"),
	Entry(nil, "steps:\n- fault: {type: error, match: {external: db}}", `unknown external "db"`),
	Entry(nil, "steps:\n- fault: {type: gremlin}", "gremlin"),
	Entry(nil, "steps:\n- fault: {name: down, type: outage}\n- heal: {name: dwon}", `did you mean "down"?`),

	Entry(nil, "steps:\n- start", "start needs a stopped controller, but here it is running"),
	Entry(nil, "steps:\n- stop\n- pause", "pause needs a running controller, but here it is stopped"),
	Entry(nil, "steps:\n- anyOrder:\n  - stop\n  - start", "running in some orders"),
	Entry(nil, "steps:\n- pause", "the steps end with the controller paused"),
	Entry(nil, "steps:\n- failover", "set subject.replicas"),

	Entry(nil, "expect:\n- {}", "needs an object or an external"),
	Entry(nil, "expect:\n- object: {name: a}", "object needs a kind"),
	Entry(nil, "expect:\n- object: {kind: A, name: b/a}", "the namespace has a field of its own"),
	Entry(nil, "expect:\n- object: {kind: A, apiVersion: apps}", "must be v1 or group/version"),
	Entry(nil, "expect:\n- object: {kind: A}\n  condition:", "condition needs a type"),
	Entry(nil, "expect:\n- object: {kind: A}\n  condition: {type: A, status: yes}", `unknown condition status "yes"`),
	Entry(nil, "expect:\n- object: {kind: A}\n  fields:", "fields is empty"),
	Entry(nil, "expect:\n- object: {kind: A}\n  fields: {status.phase: A}", "nested maps, not paths"),
	Entry(nil, "expect:\n- object: {kind: A}\n  fields: {status: {conditions: [{status: True}]}}", "a condition's status is text"),
	Entry(nil, "expect:\n- object: {kind: A}\n  cel: slef.a", "column 1: undeclared reference to 'slef'"),
	Entry(nil, "expect:\n- object: {kind: A}\n  cel: size(self)", "of type int"),
	Entry(nil, "expect:\n- object: {kind: A}\n  cel: ''", "cel is empty"),
	Entry(nil, "expect:\n- object: {kind: A}\n  cel: ! has(self.a)", "cel starts with !"),
	Entry(nil, "expect:\n- object: {kind: A}\n  cel: !has(self.a)", "which YAML takes for a tag"),
	Entry(nil, "expect:\n- object: {kind: Secret}\n  cel: self.stringData.a == hunter2", "column 22 (the cause is not shown"),
	Entry(nil, "expect:\n- {object: {kind: A}, cel: 'true', count: 0}", "use absent: true"),
	Entry(nil, "expect:\n- object: {kind: Secret}\n  fields: {stringData: {pin: 1234}}", "the values of stringData are text"),
	Entry(nil, "never:\n- object: {kind: A}\n  absent: true", "cannot say absent"),

	Entry(nil, "steps: "+times(10_001, "restart"), "more steps than the limit"),
	Entry(nil, "steps: [{anyOrder: "+times(201, "restart")+"}]", "more items than the limit"),
	Entry(nil, "steps: "+strings.Repeat("[{sequence: ", 21)+"[restart]"+strings.Repeat("}]", 21), "nested deeper than the limit"),
	Entry(nil, "given: "+times(20_001, configMap("a")), "more objects than the limit"),
	Entry(nil, "steps: [{anyOrder: "+times(50, "restart")+"}]\nmaxOrders: 100000", "lower maxOrders"),
)

var _ = Describe("Validate", func() {
	DescribeTable("accepts what is right in every order", func(steps string) {
		Expect(mustLoad(header + "  steps: " + steps).Validate()).To(Succeed())
	},
		Entry("a start among other steps", "[stop, {anyOrder: [start, {wait: 1s}]}, restart]"),
		Entry("a node restart that ends a pause", "[pause, restartNode, rollout]"),
		Entry("sequences that restore the state", "[{anyOrder: [{sequence: [stop, start]}, {sequence: [pause, resume]}, restart]}]"),
	)

	DescribeTable("names the step of a scenario built in Go", func(step scenario.Step, words string) {
		s := scenario.Scenario{Metadata: scenario.Metadata{Name: "s"}}
		s.Spec.Steps = []scenario.Step{{Restart: &scenario.Stop{}}}
		Expect(s.Validate()).To(Succeed())
		s.Spec.Steps = append(s.Spec.Steps, scenario.Step{Sequence: []scenario.Step{step}})
		expectMistake(s.Validate(), "", "step 2.1: "+words)
	},
		Entry("without an action", scenario.Step{}, "the step has no action"),
		Entry("with a nil object", scenario.Step{Apply: scenario.Objects{{}}}, "apply holds a nil object"),
		Entry("with a value that cannot be copied", scenario.Step{Apply: scenario.Objects{{Unstructured: &unstructured.Unstructured{
			Object: map[string]any{"apiVersion": "v1", "kind": "A", "metadata": map[string]any{"name": "a"}, "size": 1},
		}}}}, "A a holds a Go int"),
	)
})
