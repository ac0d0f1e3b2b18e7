package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func configMap(name, value string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}", name, value)
}

func explore(manifests ...string) *plan.Exploration {
	GinkgoHelper()
	exploration, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(manifests...), nil, 1)
	Expect(err).NotTo(HaveOccurred())
	return exploration
}

func named(runs []plan.Run, id string) plan.Run {
	GinkgoHelper()
	i := slices.IndexFunc(runs, func(run plan.Run) bool { return run.ID == id })
	Expect(i).NotTo(Equal(-1), "no run %q", id)
	return runs[i]
}

func expectValid(run plan.Run) {
	GinkgoHelper()
	s := scenario.Scenario{APIVersion: scenario.APIVersion, Kind: scenario.Kind, Metadata: scenario.Metadata{Name: "x"}, Spec: run.Spec}
	Expect(s.Validate(nil)).To(Succeed(), run.ID)
}

var _ = Describe("A scenario's orders", func() {
	anyOrder := func(a, b string) []plan.Run {
		runs, _ := plan.Orders(testobj.Scenario("\n steps: [{anyOrder: [{apply: "+a+"}, {apply: "+b+"}]}]"), 1)
		return runs
	}
	It("are compared with the written order", func() {
		runs := anyOrder(configMap("a", "x"), configMap("b", "x"))
		Expect(runs[1].Spec.Baseline.Steps).To(Equal(runs[0].Spec.Steps))
	})
	It("are not, where they end with other inputs", func() {
		runs := anyOrder(configMap("a", "x"), configMap("a", "z"))
		Expect(runs[1].Spec.Baseline.Steps).To(Equal(runs[1].Spec.Steps))
	})
	It("fall into exactly one shard each", func() {
		for count := 1; count < 6; count++ {
			for position := range 40 {
				run, owners := plan.Run{ID: fmt.Sprint(position), Derived: position%2 == 0}, 0
				for index := range count {
					if run.InShard(result.Shard{Index: index, Count: count}, position) {
						owners++
					}
				}
				Expect(owners).To(Equal(1))
			}
		}
	})
})

var _ = Describe("A sweep", func() {
	child := object.Key{Kind: "Secret", Namespace: "default", Name: "child"}
	var base plan.Base
	BeforeEach(func() {
		runs, _ := plan.Orders(testobj.Scenario(`
 steps:
 - apply: `+configMap("a", "x")+`
 - expect: [{object: {kind: Secret, name: child}}]`), 1)
		base = plan.Base{Run: runs[0], Seen: &trace.Recording{End: 10, Events: []trace.Event{
			{Type: trace.Watch, Step: 1, Object: object.Key{Kind: "ConfigMap", Name: "a"}},
			{Type: trace.Request, Step: 1, Verb: "create", Object: child, Code: 201},
			{Type: trace.Request, Step: 3, Verb: "update", Object: child, Code: 200, At: 11},
		}}}
	})
	It("kills before and after each write of the steps, once", func() {
		var sweeper plan.Sweeper
		runs := sweeper.Sweep(base, scenario.SweepKill)
		Expect(runs).To(HaveLen(2))
		for _, run := range runs {
			expectValid(run)
			Expect(run.Spec.Steps[0].Fault.Match.Name).To(Equal("child"))
			Expect(run.Spec.Baseline.Steps).To(Equal(base.Spec.Steps))
		}
		Expect(sweeper.Sweep(base, scenario.SweepKill)).To(BeEmpty())
	})
	It("strikes a write that a new label led to again when new content does", func() {
		var sweeper plan.Sweeper
		after := func(field string) []plan.Run {
			base.Seen.Inputs = []trace.Input{{Step: 1, Action: trace.Changed, Edits: []object.Edit{{Field: field}}}}
			return sweeper.Sweep(base, scenario.SweepError)
		}
		Expect(after("metadata.labels.team")).To(HaveLen(1))
		Expect(after("data.level")).To(HaveLen(1))
		Expect(after("data.size")).To(BeEmpty())
	})
	DescribeTable("fails a request with a status that reaches the reconciler", func(clientRetries bool, status string) {
		base.Seen.Events[1].ClientRetries = clientRetries
		runs := new(plan.Sweeper).Sweep(base, scenario.SweepError)
		Expect(runs).To(ConsistOf(HaveField("Fault", HavePrefix(status+" on create"))))
		expectValid(runs[0])
	},
		Entry("of most clients", false, "500"),
		Entry("of a client that retries a 5xx itself", true, "408"),
	)
	It("plans no failed lookup for an informer's list, which such a fault would spare", func() {
		list := trace.Event{Type: trace.Request, Verb: "list", Object: object.Key{Kind: "Secret"}, Code: 200, FillsCache: true}
		base.Seen.Events = []trace.Event{list}
		Expect(new(plan.Sweeper).Sweep(base, scenario.SweepError)).To(BeEmpty())
		list.FillsCache = false
		base.Seen.Events = append(base.Seen.Events, list)
		Expect(new(plan.Sweeper).Sweep(base, scenario.SweepError)).To(ConsistOf(HaveField("Fault", "500 on list of Secret at a restart")))
	})
	It("goes on after a restart of the nodes has ended a pause", func() {
		base.Spec.Steps = []scenario.Step{{Pause: &scenario.Empty{}}, base.Spec.Steps[0], {RestartNode: &scenario.Empty{}}, base.Spec.Steps[0]}
		Expect(new(plan.Sweeper).Sweep(base, scenario.SweepDown)).To(ConsistOf(HaveField("Fault", "down during step 4")))
	})
	It("heals a held watch before anything is expected", func() {
		steps := new(plan.Sweeper).Sweep(base, scenario.SweepHold)[0].Spec.Steps
		Expect(steps[2].Heal).NotTo(BeNil())
		Expect(steps[3].Expect).NotTo(BeNil())
	})
})

var _ = Describe("An exploration", func() {
	nothingSeen := &trace.Recording{}

	It("makes the namespaces that objects need, and takes a repeated object for an update", func() {
		e := explore(`{kind: ConfigMap, metadata: {name: a, namespace: team}}`, `{kind: ConfigMap, metadata: {name: a, namespace: team}, data: {k: v}}`)
		Expect(e.Reference().Spec.Given[0].GetName()).To(Equal("team"))
		Expect(e.Reference().Spec.Steps).To(HaveLen(1))
		named(e.Changes(nothingSeen), "ConfigMap team/a updated (1)")
	})

	It("compares each change with a clean cluster that gets only the final inputs", func() {
		runs := explore(configMap("a", "x"), configMap("b", "x")).Changes(nothingSeen)
		Expect(plan.Describe(named(runs, "ConfigMap a deleted").Spec.Baseline.Steps)).To(ConsistOf(HaveSuffix("b")))
		Expect(named(runs, "values of ConfigMap a changed").Spec.Baseline.Steps[0].Apply[0].Object).
			To(HaveKeyWithValue("data", HaveKeyWithValue("k", "x-changed")))
	})

	It("has all objects there before the start, as they are at first and at last", func() {
		e := explore(configMap("a", "x"), configMap("b", "x"), configMap("a", "w"), configMap("a", "z"))
		runs := e.Preexisting()
		Expect(runs).To(HaveLen(2))
		for i, value := range []string{"x", "z"} {
			expectValid(runs[i])
			want := testobj.Objects(configMap("a", value), configMap("b", "x"))
			Expect(runs[i].Spec).To(And(HaveField("Given", want), HaveField("Steps", BeEmpty())))
			Expect(runs[i].Spec.Baseline.Steps).To(HaveExactElements(HaveField("Apply", want[:1]), HaveField("Apply", want[1:])))
		}
	})

	It("derives no new Secret value from the old", func() {
		runs := explore(`{kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}`).Changes(nothingSeen)
		Expect(fmt.Sprint(named(runs, "values of Secret s changed").Spec.Steps[0].Apply[0].Object)).NotTo(ContainSubstring("hunter2"))
	})

	It("refuses an update with no first version", func() {
		_, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(configMap("a", "x")), testobj.Objects(configMap("b", "x")), 1)
		Expect(err).To(MatchError(ContainSubstring("no manifest has its first version")))
	})

	It("shrinks any order to the object that must be there and the one that must come late", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 30 {
			var manifests []string
			for i := range 2 + random.IntN(6) {
				manifests = append(manifests, configMap(fmt.Sprint("m", i), "x"))
			}
			e := explore(manifests...)
			runs := slices.DeleteFunc(e.Orders(), func(run plan.Run) bool { return !strings.HasPrefix(run.ID, "created") })
			run := runs[random.IntN(len(runs))]
			early, late := run.Spec.Steps[0].Apply[0].GetName(), run.Spec.Steps[1+random.IntN(len(manifests)-1)].Apply[0].GetName()

			simplest := e.Shrink(run, func(candidate plan.Run) bool {
				expectValid(candidate)
				present := slices.ContainsFunc(candidate.Spec.Given, func(obj scenario.Object) bool { return obj.GetName() == early })
				for _, step := range candidate.Spec.Steps {
					if step.Apply[0].GetName() == late {
						return present
					}
					present = present || step.Apply[0].GetName() == early
				}
				return false
			})
			Expect(plan.Describe(simplest.Spec.Steps)).To(ConsistOf(HaveSuffix(late)))
			Expect(simplest.Spec.Given).To(HaveLen(1))
			Expect(simplest.Spec.Baseline.Steps).To(HaveLen(2))
		}
	})
})
