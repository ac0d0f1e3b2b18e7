package judge_test

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("Evidence of work", func() {
	byController := func(target string, edits ...object.Edit) trace.Event {
		return trace.Event{Type: trace.Change, Actor: trace.ByController, Object: key(target), Edits: edits}
	}
	failing := trace.Event{Type: trace.Output, Text: `level=error msg="cannot log in"`}
	finalizer := byController(ready, object.Edit{Field: "metadata.finalizers[0]", New: "x"}, object.Edit{Field: "spec.tls", New: "false"})
	doing := func(status string, events ...trace.Event) *judge.Observation {
		seen := ended(appWith(status))
		seen.Events = append(seen.Events, events...)
		return seen
	}

	DescribeTable("is given by", func(status string, events ...trace.Event) {
		Expect(judge.ShowsWork(doing(status, events...))).To(Succeed())
	},
		Entry("a true Ready, whatever else", `conditions: [{type: Ready, status: "True"}, {type: UpgradeAvailable, status: "False"}]`),
		Entry("a true condition of any name", `conditions: [{type: Replicated, status: "True"}]`),
		Entry("a good phase", "phase: Running"),
		Entry("a switch", "ready: true"),
		Entry("a child, where there is no status", "", byController(child)),
		Entry("a child, where the phase is unknown", "phase: Orbit", byController(child)),
		Entry("a child, and an error at each start", "", byController(child), failing, failing),
		Entry("a result in the status", "sum: 3", byController(ready, object.Edit{Field: "status.sum", New: "3"})),
		Entry("a write to an external system", "", trace.Event{Type: trace.Request, External: "db", Verb: "POST", Code: 201}),
	)

	DescribeTable("is not given by", func(lack judge.Lack, words, status string, events ...trace.Event) {
		Expect(judge.ShowsWork(doing(status, events...))).To(And(HaveField("Lack", lack), MatchError(ContainSubstring(words))))
	},
		Entry("a finalizer and errors", judge.NoWork, "cannot log in", "", finalizer, failing),
		Entry("a child, and then errors without end", judge.OnlyRetries, "cannot log in", "",
			byController(child), failing, failing, failing, failing, failing, failing),
		Entry("an observed generation", judge.NoWork, "made nothing", "", byController(ready, object.Edit{Field: "status.observedGeneration", New: "1"})),
		Entry("a state in lower case", judge.NeverHealthy, "is error (no licence)", "state: error, message: no licence", byController(child)),
		Entry("a phase of waiting", judge.NeverHealthy, "Provisioning", "phase: Provisioning", byController(child)),
		Entry("a phase of two words", judge.NeverHealthy, "Not Ready", "phase: Not Ready", byController(child)),
		Entry("an unknown phase alone", judge.NoWork, "made nothing", "phase: Stopped"),
		Entry("a switch that is off", judge.NeverHealthy, "ready=False", "ready: false", byController(child)),
		Entry("an error in the status", judge.NeverHealthy, "no route", "error: no route"),
		Entry("a false Ready", judge.NeverHealthy, "Ready=False/Reconciling", `conditions: [{type: Ready, status: "False", reason: Reconciling}]`),
		Entry("work that is for ever under way", judge.NeverHealthy, "Progressing", `conditions: [{type: Progressing, status: "True"}]`),
	)

	It("is not given by a status that the user wrote", func() {
		seen := ended(ready)
		seen.Events = nil
		Expect(judge.ShowsWork(seen)).To(HaveField("Lack", judge.WroteNothing))
	})

	It("may come from an earlier state, or from the baseline", func() {
		seen := ended(waiting)
		Expect(judge.ShowsWork(seen, nil)).NotTo(Succeed())
		Expect(judge.ShowsWork(seen, ended(ready))).To(Succeed())
		seen.Earlier = []state.State{moment(ready).State}
		Expect(judge.ShowsWork(seen)).To(Succeed())
	})

	DescribeTable("is a wait that the user has named as healthy", func(status string, healthy scenario.KindCondition) {
		seen := doing(status)
		Expect(judge.ShowsWork(seen)).NotTo(Succeed())
		seen.Health = judge.Health{healthy}
		Expect(judge.ShowsWork(seen)).To(Succeed())
	},
		Entry("by a condition", `conditions: [{type: Ready, status: "False"}]`, scenario.KindCondition{Type: "Ready", Status: "False"}),
		Entry("by a phase", "phase: Waiting", scenario.KindCondition{Kind: "App", Type: "Waiting"}),
		Entry("by a switch", "ready: false", scenario.KindCondition{Type: "ready", Status: "False"}),
	)

	It("is needed of the previous version too", func() {
		seen, before := ended(ready), moment(ready)
		seen.Upgrade = &before
		Expect(judge.PreviousShowsWork(seen)).To(Succeed())
		before.At = 1
		Expect(judge.PreviousShowsWork(seen)).To(MatchError(HavePrefix("the previous version wrote nothing")))
	})
})

var _ = Describe("The properties", func() {
	checks := func(seen *judge.Observation, goal judge.Goal) map[result.Property]string {
		outcomes := map[result.Property]string{}
		for _, check := range judge.Judge(scenario.Spec{}, seen, goal).Checks {
			outcomes[check.Property] = cmp.Or(string(check.Unchecked), map[bool]string{true: "violated", false: "held"}[check.Violated])
		}
		return outcomes
	}

	It("hold only where they were checked", func() {
		seen := ended(ready)
		seen.Settled.At++
		Expect(checks(seen, judge.Goal{Baseline: ended(ready)})).To(Equal(map[result.Property]string{
			result.Converges: "held", result.OrderIndependent: "held", result.RestartSafe: "held",
			result.WritesStop: "held", result.NoLeaks: "held", result.RoleSuffices: "no-role", result.HonestStatus: "no-outage",
		}))
		Expect(checks(ended(ready), judge.Goal{BaselineFailed: true})).To(And(
			HaveKeyWithValue(result.OrderIndependent, "baseline-failed"), HaveKeyWithValue(result.RestartSafe, "not-restarted")))
	})

	It("are violated by a finding, and left open by a note", func() {
		Expect(checks(ended(ready, child), judge.Goal{Baseline: ended(ready)})).To(And(
			HaveKeyWithValue(result.NoLeaks, "violated"), HaveKeyWithValue(result.Converges, "held")))
		Expect(checks(ran(moment(waiting), moment(ready)), judge.Goal{})).To(And(
			HaveKeyWithValue(result.Converges, "violated"), HaveKeyWithValue(result.RestartSafe, "violated")))
		Expect(checks(ended(app("a", "True", "Updated")), judge.Goal{Baseline: ended(ready)})).To(HaveKeyWithValue(result.OrderIndependent, "noted"))
	})

	It("come with the fields that were not compared", func() {
		covered, _ := sides["random"]()
		covered.goal.Noise = covered.goal.Noise.Ignoring([]scenario.Ignore{{Field: "data.own"}})
		covered.seen.End, covered.seen.Settled = moment(config("p: x3, own: a")), moment(config("p: x3, own: a"))
		Expect(covered.under("", "").Uncompared).To(Equal(map[state.Place]string{
			{Alias: key(child), Field: "data.p"}: "random", {Alias: key(child), Field: "data.own"}: judge.Ignored,
		}))
	})
})
