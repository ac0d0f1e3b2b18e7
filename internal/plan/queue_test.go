package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func queued(runs ...[]plan.Run) (order []plan.Run) {
	var queue plan.Queue[plan.Run]
	for _, run := range slices.Concat(runs...) {
		queue.Add(run, run)
	}
	for run, found := queue.Next(); found; run, found = queue.Next() {
		order = append(order, run)
	}
	return order
}

func ids(runs []plan.Run) (all []string) {
	for _, run := range runs {
		all = append(all, run.ID)
	}
	return all
}

func faultOf(run plan.Run) *chaos.Fault {
	for _, step := range run.Spec.Steps {
		if step.Fault != nil {
			return step.Fault
		}
	}
	return nil
}

var _ = Describe("The queue", func() {
	It("starts with the late objects and a run of each family, and strikes each write and watch once before any twice", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 50 {
			e, seen := explore(configMap("a", "x"), configMap("b", "x"), configMap("c", "x")), &trace.Recording{}
			writes, watches := 2+random.IntN(8), 1+random.IntN(4)
			for step := 1; step <= 3; step++ {
				seen.Inputs = append(seen.Inputs, trace.Input{Step: step, Action: []trace.Action{trace.Created, trace.Changed, trace.Deleted}[step-1]})
				for i := range writes {
					write := trace.Event{Type: trace.Request, Step: step, Verb: "update", Code: 200, Object: object.Key{Kind: "Secret", Name: fmt.Sprint("s", i)}}
					seen.Events = append(seen.Events, slices.Repeat([]trace.Event{write}, 1+random.IntN(3))...)
				}
				for i := range watches {
					seen.Events = append(seen.Events, trace.Event{Type: trace.Watch, Step: step, Object: object.Key{Kind: fmt.Sprint("Kind", i)}})
				}
			}
			var sweeper plan.Sweeper
			base := plan.Base{Run: e.Reference(), Seen: seen}
			all := slices.Concat(e.Late(seen), e.Orders(), e.Changes(seen),
				sweeper.Sweep(base, scenario.SweepError), sweeper.Sweep(base, scenario.SweepKill), sweeper.Sweep(base, scenario.SweepHold))
			order := queued(all)
			Expect(slices.Sorted(slices.Values(ids(order)))).To(Equal(slices.Sorted(slices.Values(ids(all)))))

			var families, struck []string
			for _, run := range order {
				families = append(families, run.CoverageFamily())
				if fault := faultOf(run); fault != nil {
					struck = append(struck, fault.Match.Kind+" "+fault.Match.Name)
				}
			}
			Expect(ids(order[:3])).To(HaveEach(HaveSuffix(" late")))
			Expect(families[3:7]).To(ConsistOf("changes", "error", "kill", "hold"))
			Expect(slices.Compact(slices.Sorted(slices.Values(struck[:writes+watches])))).To(HaveLen(writes + watches))
		}
	})

	It("has each family start with its most promising runs", func() {
		e := explore(configMap("a", "x"), configMap("b", "x"), `{kind: Secret, metadata: {name: s}}`, configMap("b", "z"))
		seen := &trace.Recording{Events: []trace.Event{{Type: trace.Request, Verb: "get", Object: object.Key{Kind: "Secret"}}}}
		Expect(ids(queued(e.Orders(), e.Preexisting(), e.Late(seen)))[:4]).To(HaveExactElements(
			"Secret s late", "ConfigMap a late", "ConfigMap b late", "everything before the start"))
		Expect(ids(queued(e.Changes(seen)))[:4]).To(HaveExactElements(
			"ConfigMap b updated (1)", "values of ConfigMap a changed", "ConfigMap a deleted", "ConfigMap a created again"))
	})

	It("keeps the orders of a scenario as they are written", func() {
		runs, _ := plan.Orders(testobj.Scenario("\n steps: [{anyOrder: [{wait: 1s}, {wait: 2s}, {wait: 3s}]}]"), 1)
		Expect(ids(queued(runs))).To(Equal(ids(runs)))
	})
})
