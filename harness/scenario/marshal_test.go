package scenario_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
)

type generator struct{ *rand.Rand }

var oddPieces = append(strings.Fields(`a word yes n ~ null true 1 0x1 1e3 1_0 0o7 .inf 2024-01-02 1:30 << = - --- ... : # ! & * ? | > ' " \ % @ , [ ] { } é 😀`),
	"", " ", " ", "\n", "\n", "\n", "\r", "\t", "\x00", "\x1b", "\u0085", "\u00a0", "\u2028", "\ufeff", "\xff", strings.Repeat("long ", 40))

func (g generator) text() (text string) {
	for range 1 + g.IntN(4) {
		text += oddPieces[g.IntN(len(oddPieces))]
	}
	return text
}

func (g generator) value(depth int) any {
	choices := []any{nil, g.text(), g.text(), g.text(), true, g.Int64(), int64(math.MinInt64), 0.25, 1e30, -1e-9, []any{}, map[string]any{}}
	if depth > 0 && g.IntN(2) == 0 {
		choices = []any{[]any{g.value(depth - 1), g.value(depth - 1)}, map[string]any{g.text(): g.value(depth - 1)}}
	}
	return choices[g.IntN(len(choices))]
}

func (g generator) objects() (objects scenario.Objects) {
	for range 1 + g.IntN(2) {
		objects = append(objects, scenario.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "a"},
			"stringData": map[string]any{g.text(): g.text()}, "status": g.value(3),
		}}})
	}
	return objects
}

func (g generator) scenario() *scenario.Scenario {
	ref := scenario.Ref{Kind: "W", Name: "a"}
	expectations := []scenario.Expectation{
		{Object: &scenario.Ref{Kind: "W", Labels: map[string]string{g.text(): g.text()}}, Count: new(0)},
		{Object: &ref, Condition: &scenario.Condition{Type: "A", Status: "False", Reason: g.text()}, Fields: map[string]any{"a": g.value(2)}},
		{External: &scenario.Document{Name: "db", Path: "/a" + g.text()}, CEL: "!has(self.a) ||\n  self.a == ': #'", Absent: true},
	}
	steps := []scenario.Step{
		{Name: g.text(), Apply: g.objects()},
		{Patch: &scenario.Patch{Object: ref, Merge: map[string]any{g.text(): g.value(2)}}},
		{Patch: &scenario.Patch{Object: ref, JSON: []map[string]any{{"op": "add", "path": "/a", "value": g.value(2)}}}},
		{Delete: &scenario.Delete{Manifests: g.objects(), IfPresent: true}},
		{Delete: &scenario.Delete{Object: &ref, Propagation: metav1.DeletePropagationOrphan}},
		{Call: &scenario.Call{External: "db", Path: "/", Body: g.value(1)}},
		{Exec: &scenario.Exec{Command: []string{"a", g.text()}, Dir: "/a", Env: map[string]string{"A": g.text()}}},
		{Wait: &metav1.Duration{Duration: time.Duration(g.IntN(3)) * 1500 * time.Microsecond}},
		{Sequence: []scenario.Step{{Stop: &scenario.Stop{Kill: true}}, {Start: &scenario.Empty{}}}},
		{Fault: &chaos.Fault{Type: chaos.Error, Match: chaos.Match{Kind: "W", Nth: 2}}},
		{Heal: &scenario.Heal{}}, {Ready: &scenario.Ref{}}, {Expect: expectations},
	}
	return &scenario.Scenario{
		APIVersion: scenario.APIVersion, Kind: scenario.Kind,
		Metadata: scenario.Metadata{Name: "s", Description: g.text()},
		Spec: scenario.Spec{
			Externals: []scenario.External{{Name: "db", Command: []string{"db", g.text()}}},
			Given:     g.objects(), Steps: []scenario.Step{{AnyOrder: steps}}, Expect: expectations,
			Baseline: &scenario.Baseline{}, Sweep: []scenario.Sweep{scenario.SweepKill}, Schedule: -g.Int64(),
		},
	}
}

var _ = Describe("Marshal", func() {
	It("writes what Load reads back as the same", func() {
		g := generator{rand.New(rand.NewPCG(1, 1))}
		for range 300 {
			s := g.scenario()
			data, err := s.Marshal()
			Expect(err).NotTo(HaveOccurred())
			Expect(withoutSources(mustLoad(string(data)))).To(BeComparableTo(s), "%s", data)
		}
	})

	It("writes objects inline, and fields in a natural order", func() {
		write(files{"m.yaml": `{status: {a: 1}, data: {script: "a\nb\n"}, metadata: {labels: {a: "no"}, name: a}, kind: W, apiVersion: x.io/v1}`})
		s := mustLoad(header + "  expect: {condition: {type: A, status: true}, object: {name: a, kind: W}}\n  steps: [{apply: m.yaml}, restart]")
		Expect(s.Marshal()).To(BeEquivalentTo(`apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: s
spec:
  steps:
    - apply:
        apiVersion: x.io/v1
        kind: W
        metadata:
          name: a
          labels:
            a: "no"
        data:
          script: |
            a
            b
        status:
          a: 1
    - restart: {}
  expect:
    - object: {kind: W, name: a}
      condition: {type: A, status: "True"}
`))
	})
})

var _ = It("Rules and conditions are read as YAML 1.1 or 1.2 spells them, and written back", func() {
	s := mustLoad(header + `  steps: [restart]
  compare:
    rules: {clock: off, random: false, race: fail}
    healthy: [{kind: Widget, type: Degraded, status: false}]
    final: [{type: Denied, reason: Policy}]`)
	want := scenario.Compare{
		Rules:   map[string]scenario.RuleMode{"clock": scenario.RuleOff, "random": scenario.RuleOff, "race": scenario.RuleFail},
		Healthy: []scenario.KindCondition{{Kind: "Widget", Type: "Degraded", Status: "False"}},
		Final:   []scenario.KindCondition{{Type: "Denied", Reason: "Policy"}},
	}
	Expect(s.Spec.Compare).To(Equal(want))
	text, err := s.Marshal()
	Expect(err).NotTo(HaveOccurred())
	Expect(mustLoad(string(text)).Spec.Compare).To(Equal(want))
})
