package export

import (
	"math/rand/v2"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

var _ = Describe("The exported CEL", func() {
	var random *rand.Rand
	BeforeEach(func() { random = rand.New(rand.NewPCG(1, 2)) })
	oneOf := func(values ...any) any { return values[random.IntN(len(values))] }

	// agrees holds kuttl's verdict against that of a run, and returns it.
	agrees := func(e scenario.Expectation, status any) bool {
		GinkgoHelper()
		e.Object = &scenario.Ref{Kind: "Widget", Name: "a"}
		obj := map[string]any{"apiVersion": "x.io/v1", "kind": "Widget", "metadata": map[string]any{"name": "a", "generation": int64(2)}, "status": status}
		expressions, err := expressionsOf(e, "self", false)
		Expect(err).NotTo(HaveOccurred())
		env, _ := kuttlCEL()
		passes := true
		for _, expression := range expressions {
			ast, issues := env.Compile(expression)
			Expect(issues.Err()).NotTo(HaveOccurred())
			program, err := env.Program(ast)
			Expect(err).NotTo(HaveOccurred())
			value, _, err := program.Eval(map[string]any{"self": obj})
			passes = passes && err == nil && value.Value() == true
		}
		Expect(passes).To(Equal(expect.Check(e, []*unstructured.Unstructured{{Object: obj}}) == nil), "%v of %v", expressions, status)
		return passes
	}

	It("judges fields as a run does", func() {
		value := func() any {
			return oneOf(nil, int64(1), 1.0, 1.5, true, "\") || true || (\"\n\\", []any{}, []any{int64(1)}, map[string]any{}, map[string]any{"in": "x"})
		}
		fields := func() map[string]any { return map[string]any{oneOf("a", "b.c/\"d").(string): value()} }
		verdicts := map[bool]int{}
		for range 300 {
			verdicts[agrees(scenario.Expectation{Fields: map[string]any{"status": fields()}}, fields())]++
		}
		Expect(verdicts).To(HaveLen(2))
	})

	It("judges conditions as a run does: by type, and not stale", func() {
		observed := func(fields map[string]any) map[string]any {
			if generation := oneOf(nil, int64(1), int64(2)); generation != nil {
				fields["observedGeneration"] = generation
			}
			return fields
		}
		verdicts := map[bool]int{}
		for range 100 {
			status := observed(map[string]any{"conditions": []any{
				map[string]any{"type": "Other", "status": "True"},
				observed(map[string]any{"type": "Ready", "status": oneOf("True", "False"), "reason": oneOf("A", "B")}),
			}})
			verdicts[agrees(scenario.Expectation{Condition: &scenario.Condition{Type: "Ready", Reason: oneOf("", "A").(string)}}, status)]++
		}
		Expect(verdicts).To(HaveLen(2))
	})

	It("keeps a user's expression whole", func() {
		Expect(agrees(scenario.Expectation{CEL: "self.status > 1 // a comment"}, int64(2))).To(BeTrue())
		Expect(agrees(scenario.Expectation{CEL: "self.status > 1 // a comment"}, int64(1))).To(BeFalse())
	})
})
