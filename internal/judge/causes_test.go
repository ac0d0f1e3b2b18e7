package judge_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var _ = Describe("One cause", func() {
	// lostUnder is the failure of a run whose fault leaves a child missing until a restart.
	lostUnder := func(fault chaos.Fault, missing string) *judge.Failure {
		seen := ran(moment(ready), moment(ready, missing))
		for _, input := range []string{ready, token} {
			seen.Events = append(seen.Events, trace.Event{Type: trace.Request, Verb: "watch", Object: key(input)})
		}
		return only(judge.Judge(faulted(fault), seen, judge.Goal{}))
	}
	failedCreate := func(kind string) chaos.Fault {
		return chaos.Fault{Type: chaos.Error, Match: chaos.Match{Verb: "create", Kind: kind}}
	}
	onWatch := func(how chaos.Type) chaos.Fault { return chaos.Fault{Type: how, Match: chaos.Match{Kind: "Secret"}} }
	never, always := func(object.Key) bool { return false }, func(object.Key) bool { return true }

	It("is behind all that fails to reach a child which is never updated", func() {
		Expect(stale("size").Roots(never)).To(And(HaveLen(1), Equal(stale("tier").Roots(never))))
		Expect(stale("size").Roots(always)).To(BeEmpty())
	})

	It("is behind the errors of one verb that are dropped for several kinds", func() {
		service := lostUnder(failedCreate("Service"), `{kind: Service, metadata: {name: s}}`)
		Expect(lostUnder(failedCreate("ConfigMap"), child).Roots(always)).To(And(HaveLen(1), Equal(service.Roots(always))))
	})

	It("is not behind both a dropped error and a watch that ends", func() {
		dropped, ended := lostUnder(failedCreate("ConfigMap"), child), lostUnder(onWatch(chaos.Relist), child)
		Expect(judge.GroupFailures([]*judge.Failure{dropped, ended}, nil)).To(HaveLen(2))
		Expect(ended.IsCoveredBy(dropped.ID()) || dropped.IsCoveredBy(ended.ID())).To(BeFalse())
		Expect(ended.Hint).To(ContainSubstring("not opened again"))
	})

	It("has the trigger of a simpler run that shows it with no fault", func() {
		seen, goal := after(trace.Changed, ready, config("size: old")), judge.Goal{Baseline: ended(config("size: new"))}
		killed := only(judge.Judge(faulted(killAfterUpdate), seen, goal))
		Expect(judge.Judge(scenario.Spec{}, seen, goal).Simpler(killed)).To(HaveField("Trigger.Text", "App changed"))
	})

	It("is behind a stall by itself, and the same stall after another bug's restart", func() {
		pending := app("a", "False", "Pending")
		alone := verdict(ran(moment(pending, token), moment(ready, token)), nil)
		both := judge.Judge(scenario.Spec{}, ran(moment(waiting, token), moment(pending, token)), judge.Goal{Baseline: ended(ready, token)})
		Expect(judge.GroupFailures(append(both.Failures, alone), nil)).To(ConsistOf(
			HaveField("ID", both.Failures[0].ID()), And(HaveField("ID", alone.ID()), HaveField("Members", HaveLen(2)))))
	})

	It("is behind what a kill leaves, and what the restart of a stuck controller does", func() {
		goal := judge.Goal{Baseline: ended(ready, token)}
		killed := only(judge.Judge(faulted(killAfterUpdate), ended(ready, token, child), goal))
		both := judge.Judge(scenario.Spec{}, ran(moment(waiting, token, child), moment(ready, token, child)), goal)
		Expect(both.Failures[1].Tell()).To(ContainSubstring("after a restart had moved a stuck object on"))
		Expect(judge.GroupFailures(append(both.Failures, killed), nil)).To(ConsistOf(
			HaveField("ID", both.Failures[0].ID()),
			And(HaveField("ID", killed.ID()), HaveField("Members", HaveLen(2)), HaveField("Triggers()", HaveLen(1)))))
		Expect(verdict(ended(ready, token, child), goal.Baseline).IsCoveredBy(killed.ID())).To(BeFalse())
	})

	It("names the object of another that was in the way from the start", func() {
		seen := ran(moment(waiting, token), moment(ready, token, child))
		seen.Inputs = slices.Insert(seen.Inputs, 0, trace.Input{Object: key(child), Action: trace.Created})
		Expect(verdict(seen, ended(ready, token, child)).Title()).To(ContainSubstring("with another's ConfigMap in the way: "))
	})

	It("is behind a change that wakes nothing and a stale watch of its kind, whatever Pods did meanwhile", func() {
		podReady := trace.Input{At: 9, Step: 2, Object: object.Key{Kind: "Pod", Name: "p"}, Action: trace.MarkedReady}
		seen := ran(moment(ready), moment(ready, child), podReady)
		seen.Events = append(seen.Events,
			trace.Event{At: 6, Type: trace.Request, Verb: "list", Object: object.Key{Kind: "Pod"}},
			trace.Event{At: 7, Type: trace.Request, Verb: "delete", Object: key(child), Code: 200})
		held := only(judge.Judge(faulted(onWatch(chaos.HoldWatch)), seen, judge.Goal{}))
		Expect(held.Tell()).To(And(HavePrefix("Stale watch of Secret"), Not(ContainSubstring("Pod"))))
		Expect(held.IsCoveredBy(lateSecret().ID())).To(BeTrue())
	})
})
