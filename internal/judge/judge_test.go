package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("The judge", func() {
	It("passes a run that ends as its baseline does", func() {
		Expect(verdict(ended(ready, token), ended(ready, token))).To(BeNil())
	})

	It("blames the change that woke nothing, not a later one that the controller never reads", func() {
		seen := ran(moment(waiting, token), moment(ready, token), trace.Input{At: 9, Step: 3, Object: key(child), Action: trace.Created})
		failure := verdict(seen, nil)
		Expect(failure.Class).To(Equal(result.LostTrigger))
		Expect(failure.Tell()).To(Equal("Secret created late: App stays Ready=False/NoSecret. App a stays Ready=False/NoSecret. Secret token was created at step 2 and no write followed. " +
			"The controller does not watch the kind Secret. A restart fixes that."))
	})

	DescribeTable("classes a controller that gets there late", func(late time.Duration, class result.Class, words string) {
		seen := ran(moment(waiting, token), moment(ready, token))
		seen.Late = late
		Expect(verdict(seen, ended(ready, token))).To(And(HaveField("Class", class), HaveField("Story", ContainSubstring(words))))
	},
		Entry("after a back-off", 1000*time.Second, result.Slow, "after 16m40s"),
		Entry("at the resync", 10*time.Hour, result.LostTrigger, "Only the resync"),
	)

	It("calls it wedged when a restart breaks what was right", func() {
		Expect(verdict(ran(moment(ready, token), moment(waiting, token)), nil)).To(HaveField("Class", result.Wedged))
	})

	It("lists a condition that is absent by its status and reason alone", func() {
		failure := verdict(ended(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {secret: token}, status: {conditions: [{type: Failed, status: "True", reason: NoSecret}]}}`), ended(ready))
		Expect(failure.Differences).To(And(HaveLen(4), HaveEach(HaveField("Field", MatchRegexp(`\.(status|reason)$`)))))
	})

	It("never shows a Secret's value", func() {
		failure := verdict(ended(ready, token), ended(ready, `{kind: Secret, metadata: {name: token}, data: {k: b3RoZXI=}}`))
		Expect(failure.Differences).To(ConsistOf(result.Difference{Object: "Secret/token", Field: "data.k", Want: "[redacted]", Got: "[redacted, different]"}))
		Expect(failure.Story).To(HavePrefix("Secret token has the wrong value in data.k."))
	})

	It("finds a deletion under a fault that the end state hides", func() {
		born := object.Change{New: testobj.Parse(child)}
		baseline, seen := ended(ready, child), ended(ready, child)
		baseline.Lives, seen.Lives = []object.Change{born}, []object.Change{born, {Old: born.New}, born}
		Expect(verdict(seen, baseline)).To(BeNil())
		seen.Fired = []string{"500 on get"}
		Expect(verdict(seen, baseline)).To(And(HaveField("Class", result.Violation), HaveField("Story", ContainSubstring("created twice and deleted once"))))
	})

	It("tells the state in which it was stuck, and what a restart leaves wrong as a second bug", func() {
		seen := ran(moment(waiting, token), moment(app("a", "False", "Pending"), token))
		Expect(titles(judge.Judge(scenario.Spec{}, seen, judge.Goal{Baseline: ended(ready, token)}))).To(ConsistOf(
			"lost-trigger Secret created late: App stays Ready=False/NoSecret", "wedged Secret created late: App stays Ready=False/Pending"))
	})

	It("blames the user's step, and not a workload that became ready after it", func() {
		seen := ran(moment(waiting, token), moment(ready, token), trace.Input{At: 9, Step: 2, Object: key(child), Action: trace.MarkedReady})
		Expect(verdict(seen, nil).Trigger.Text).To(Equal("Secret created late"))
	})

	It("blames a change that only heartbeats followed, and none that came after the restart", func() {
		seen := ran(moment(waiting, token), moment(ready, token), trace.Input{At: 2 * time.Minute, Step: 3, Object: key(child), Action: trace.MarkedReady})
		seen.Heartbeats = []state.Place{{Alias: key(ready), Field: "status.lastSeen"}}
		seen.Events = append(seen.Events, trace.Event{At: 20, Step: 3, Type: trace.Request, Verb: "patch", Object: key(ready), Code: 200})
		Expect(verdict(seen, nil).Trigger.Text).To(Equal("Secret created late"))
	})

	DescribeTable("takes a number that a fault left out of a status for a count only if it could be one", func(status string, isNote bool) {
		v := judge.Judge(faulted(killAfterUpdate), ended(appWith("phase: Ready")), judge.Goal{Baseline: ended(appWith("phase: Ready, " + status))})
		Expect(only(v).Note).To(Equal(isNote))
	},
		Entry("no more than the writes", "writes: 1", true),
		Entry("more", "port: 30080", false),
	)

	It("blames the refusal that the baseline lacks", func() {
		const role = `{kind: Role, metadata: {name: legacy}}`
		seen := refuse(refuse(after(trace.Changed, ready, config("k: old")), 404, "delete", role, "not found"), 422, "update", child, "field is immutable")
		story := verdict(seen, refuse(ended(config("k: new")), 404, "delete", role, "not found")).Story
		Expect(story).To(And(ContainSubstring("422 on update ConfigMap child: field is immutable"), Not(ContainSubstring("404"))))
	})

	It("tells panics with one message apart by their places", func() {
		seen := ended(ready)
		for _, site := range []string{"main.probe", "main.storage", "main.probe"} {
			seen.Crashes = append(seen.Crashes, judge.Crash{Step: 2, Panic: "panic: nil pointer", Site: site, Recovered: true})
		}
		Expect(titles(judge.Judge(scenario.Spec{}, seen, judge.Goal{}))).To(ConsistOf(HaveSuffix("main.probe"), HaveSuffix("main.storage")))
	})

	It("calls it a crash when pods that were healthy never come back", func() {
		seen := ended(ready)
		seen.Crashes = []judge.Crash{{Step: 2, StaysDown: true, Lasting: true, Output: "CrashLoopBackOff"}}
		Expect(verdict(seen, nil)).To(And(HaveField("Class", result.Crash), HaveField("Effect", "the controller does not come back")))
	})

	It("sees a deletion under a fault although a workload became ready once more", func() {
		born := object.Change{New: testobj.Parse(child)}
		baseline, seen := ended(ready, child), ran(moment(ready, child), moment(ready, child), trace.Input{At: 9, Step: 2, Object: key(child), Action: trace.MarkedReady})
		baseline.Lives, seen.Lives, seen.Fired = []object.Change{born}, []object.Change{born, {Old: born.New}, born}, []string{"500 on get"}
		Expect(verdict(seen, baseline)).To(HaveField("Class", result.Violation))
	})

	DescribeTable("makes a finding, and no note, of", func(action trace.Action, target string, got, want []string) {
		Expect(verdict(after(action, target, got...), ended(want...))).To(And(HaveField("Class", result.Wedged), HaveField("Note", false)))
	},
		Entry("a child that is not made again", trace.Deleted, child, []string{ready, token}, []string{ready, token, child}),
		Entry("an update that does not arrive", trace.Changed, token, []string{config("k: old")}, []string{config("k: new")}),
		Entry("a status that was never written", trace.Changed, token,
			[]string{`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {secret: token}}`}, []string{ready}),
	)
})
