package plan_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

// alike returns n ConfigMaps, each in a namespace of its own, with the key that a function gives.
func alike(n int, value string, key func(int) string) (objects scenario.Objects) {
	for i := range n {
		name := fmt.Sprint("m", i)
		objects = append(objects, scenario.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name, "namespace": name}, "data": map[string]any{key(i): value},
		}}})
	}
	return objects
}

func oneKey(int) string { return "k" }

// planAll plans for n objects with an update each, and a controller that reads and writes a Secret for each.
func planAll(n int, key func(int) string) (*plan.Exploration, []plan.Run) {
	e, err := plan.NewExploration(scenario.Spec{}, alike(n, "x", key), alike(n, "z", key), 1)
	if err != nil {
		panic(err)
	}
	seen := &trace.Recording{}
	for i := range n {
		child := object.Key{Kind: "Secret", Name: fmt.Sprint("s", i)}
		seen.Events = append(seen.Events,
			trace.Event{Type: trace.Request, Step: 1, Verb: "get", Code: 404, Object: child},
			trace.Event{Type: trace.Request, Step: 1, Verb: "create", Code: 201, Object: child, Revision: uint64(i + 1)})
	}
	sweeper, base := plan.Sweeper{Samples: true}, plan.Base{Run: e.Reference(), Seen: seen}
	return e, slices.Concat([]plan.Run{base.Run}, e.Late(seen), e.Preexisting(), e.Orders(), e.Changes(seen),
		sweeper.Sweep(base, scenario.SweepError), sweeper.Sweep(base, scenario.SweepKill))
}

func BenchmarkPlanning(b *testing.B) {
	for _, n := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(n, " objects"), func(b *testing.B) {
			for b.Loop() {
				planAll(n, oneKey)
			}
		})
	}
}

var _ = Describe("An exploration of many objects", func() {
	DescribeTable("plans no more runs and steps for ten times as many, with work in proportion", func(key func(int) string) {
		_, few := planAll(70, key)
		_, many := planAll(700, key)
		Expect(len(many)).To(And(Equal(len(few)), BeNumerically("<", 120)))
		Expect(many[0].Spec.Steps).To(HaveLen(len(few[0].Spec.Steps)))
		allocations := func(n int) float64 { return testing.AllocsPerRun(1, func() { planAll(n, key) }) }
		Expect(allocations(700) / allocations(70)).To(BeNumerically("<", 12))
	},
		Entry("that are alike", oneKey),
		Entry("that each have other fields", func(i int) string { return fmt.Sprint("k", i) }),
	)

	It("applies them all in their order, and says what it sampled", func() {
		e, runs := planAll(30, oneKey)
		var applied scenario.Objects
		for _, step := range e.Reference().Spec.Steps {
			applied = append(applied, step.Apply...)
		}
		Expect(applied).To(Equal(alike(30, "x", oneKey)))
		Expect(e.Sampling()).To(HaveExactElements(
			MatchRegexp("^Alike objects .* 3 of 30 of the kind ConfigMap"), MatchRegexp("^Alike updates .* 3 of 30 of the kind ConfigMap")))
		for _, run := range runs {
			expectValid(run)
		}
		deleted := named(runs, "deleted in the order ConfigMap m0 → ConfigMap m1 → ConfigMap m2 → ConfigMap m3 and 26 more")
		Expect(deleted.Spec.Baseline.Steps).To(BeEmpty())
	})

	It("keeps the one that is unlike the rest", func() {
		_, runs := planAll(100, func(i int) string { return fmt.Sprint(i == 77) })
		Expect(ids(runs)).To(ContainElements("ConfigMap m77/m77 late", "ConfigMap m77/m77 updated (78)"))
	})

	It("samples nothing of a few", func() {
		e, runs := planAll(12, oneKey)
		Expect(e.Sampling()).To(BeEmpty())
		Expect(ids(runs)).To(ContainElements("ConfigMap m11/m11 late", "the given order/kill after create of Secret s11 from step 1"))
	})

	It("shrinks to the two that matter in few tries", func() {
		e, runs := planAll(700, oneKey)
		tries := 0
		isNeeded := func(obj scenario.Object) bool { return obj.GetKind() == "ConfigMap" && obj.GetName() == "m345" }
		simplest := e.Shrink(named(runs, "ConfigMap m1/m1 late"), func(candidate plan.Run) bool {
			tries++
			return slices.ContainsFunc(candidate.Spec.Given, isNeeded)
		})
		Expect(simplest.Spec.Baseline.Steps).To(HaveLen(2))
		Expect(tries).To(BeNumerically("<", 25))
	})
})
