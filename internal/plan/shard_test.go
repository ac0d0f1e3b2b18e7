package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// inShard returns the runs of a plan that a shard makes.
func inShard(runs []plan.Run, index, count int) (own []plan.Run) {
	for position, run := range runs {
		if run.InShard(result.Shard{Index: index, Count: count}, position) {
			own = append(own, run)
		}
	}
	return own
}

var _ = Describe("Shards that each plan for themselves", func() {
	var random *rand.Rand
	BeforeEach(func() { random = rand.New(rand.NewPCG(1, 2)) })
	manifests := func(n int) (texts []string) {
		for i := range n {
			texts = append(texts, configMap(fmt.Sprint("m", i), "x"))
		}
		return texts
	}
	expectPartition := func(makePlan func() []plan.Run, name func(plan.Run) string) {
		GinkgoHelper()
		count := 2 + random.IntN(6)
		var whole, parts []string
		for _, run := range makePlan() {
			whole = append(whole, name(run))
		}
		for index := range count {
			for _, run := range inShard(makePlan(), index, count) {
				parts = append(parts, name(run))
			}
		}
		slices.Sort(whole)
		slices.Sort(parts)
		Expect(whole).NotTo(BeEmpty())
		Expect(parts).To(Equal(slices.Compact(whole)))
	}
	bySteps := func(run plan.Run) string { return fmt.Sprint(run.ID, plan.Describe(run.Spec.Steps)) }

	It("make each order of a scenario, or of its sample, once", func() {
		for n := 1; n < 10; n++ {
			items, seed := "", random.Int64()
			for _, text := range manifests(n) {
				items += "{apply: " + text + "},"
			}
			s := testobj.Scenario("\n steps: [{anyOrder: [" + items + "]}]")
			expectPartition(func() []plan.Run { runs, _ := plan.Orders(s, seed); return runs }, bySteps)
		}
	})

	It("make each order of an exploration once", func() {
		for n := 1; n < 10; n++ {
			seed := random.Int64()
			expectPartition(func() []plan.Run {
				e, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(manifests(n)...), nil, seed)
				Expect(err).NotTo(HaveOccurred())
				return slices.Concat([]plan.Run{e.Reference()}, e.Late(&trace.Recording{}), e.Orders())
			}, bySteps)
		}
	})

	It("strike each point once, though their traces show it in different runs and orders", func() {
		bases, _ := plan.Orders(testobj.Scenario("\n steps: [{anyOrder: [{apply: "+configMap("a", "x")+"}, {wait: 1s}, {wait: 2s}]}]"), 1)
		sweep := func() (runs []plan.Run) {
			traces := make([][]trace.Event, len(bases))
			for _, child := range random.Perm(20) {
				write := trace.Event{Type: trace.Request, Step: 1, Verb: "create", Code: 201, Object: object.Key{Kind: "Secret", Name: fmt.Sprint("c", child)}}
				for range 2 {
					if i := random.IntN(len(bases)); !slices.ContainsFunc(traces[i], func(e trace.Event) bool { return e.Object == write.Object }) {
						traces[i] = append(traces[i], write)
					}
				}
			}
			var sweeper plan.Sweeper
			for i, base := range bases {
				runs = append(runs, sweeper.Sweep(plan.Base{Run: base, Seen: &trace.Recording{Events: traces[i]}}, scenario.SweepKill)...)
			}
			return runs
		}
		for range 20 {
			expectPartition(sweep, func(run plan.Run) string { return run.Fault })
		}
	})
})
