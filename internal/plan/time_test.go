package plan_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

var _ = Describe("Time", func() {
	write := func(step int, name string) trace.Event {
		return trace.Event{Type: trace.Request, Step: step, Verb: "patch", Code: 200, Object: object.Key{Kind: "Secret", Name: name}}
	}
	recording := func(events ...trace.Event) *trace.Recording {
		return &trace.Recording{Events: events, End: time.Hour, Rested: true}
	}

	It("passes with no baseline, but after a restart with the same days as one", func() {
		undisturbed, restarted := explore(configMap("a", "x")).TimePasses()
		Expect(undisturbed.Spec.Baseline).To(BeNil())
		Expect(named(restarted, "time passes after a restart").Spec.Baseline.Steps).To(Equal(undisturbed.Spec.Steps))
		for _, run := range append(restarted, undisturbed) {
			expectValid(run)
			Expect(run.Matches("time")).To(BeTrue())
		}
	})

	It("gives faults to the requests of timers that no known run makes, and not to those of a restart", func() {
		e := explore(configMap("a", "x"))
		undisturbed, _ := e.TimePasses()
		changed, planned := e.TimePassesAfter(named(e.Changes(recording()), "values of ConfigMap a changed"))
		Expect(planned).To(BeTrue())
		restart := trace.Event{Type: trace.Lifecycle, Step: 2, Verb: trace.Restart}
		runs := plan.TimerFaults(
			plan.Base{Run: changed, Seen: recording(write(1, "at-once"), write(2, "renewed"), write(2, "resumed"), restart, write(2, "at-start"))},
			plan.Base{Run: undisturbed, Seen: recording(write(1, "renewed"))})
		Expect(runs).To(HaveLen(3))
		for _, run := range runs {
			expectValid(run)
			Expect(faultOf(run).Match.Name).To(Equal("resumed"))
			Expect(run.CoverageFamily()).To(Equal(plan.FamilyTime))
		}
	})

	It("leaves the faults on a poll to the runs that take minutes", func() {
		undisturbed, _ := explore(configMap("a", "x")).TimePasses()
		events := append([]trace.Event{write(1, "polled"), write(1, "renewed"), write(2, "renewed")}, slices.Repeat([]trace.Event{write(2, "polled")}, 8)...)
		runs := plan.TimerFaults(plan.Base{Run: undisturbed, Seen: recording(events...)})
		Expect(runs).To(And(HaveLen(3), HaveEach(WithTransform(faultOf, HaveField("Match.Name", "renewed")))))
	})

	It("holds a watch whose events only a timer's work brings", func() {
		event := trace.Event{Type: trace.Watch, Step: 2, Object: object.Key{Kind: "Secret", Name: "late"}}
		base := plan.Base{Run: explore(configMap("a", "x")).Reference(), Seen: recording(event)}
		Expect(ids(new(plan.Sweeper).Sweep(base, scenario.SweepHold))).To(ConsistOf(HaveSuffix("held watch of Secret by a timer")))
	})

	It("arms a fault for a timer after the last step, where timers have had their time", func() {
		base := plan.Base{Run: explore(configMap("a", "x")).Reference(), Seen: recording(write(2, "late"))}
		runs := new(plan.Sweeper).Sweep(base, scenario.SweepError)
		Expect(ids(runs)).To(ConsistOf(HaveSuffix("by a timer")))
		Expect(runs[0].Spec.Steps[1].Fault).NotTo(BeNil())
		base.Seen.Rested = false
		Expect(new(plan.Sweeper).Sweep(base, scenario.SweepError)).To(BeEmpty())
	})
})
