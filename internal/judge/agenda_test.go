package judge_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const day = 24 * time.Hour

func stateAfter(passed time.Duration, texts ...string) state.State {
	s := moment(texts...).State
	s.Origin.Now = began.Add(passed)
	return s
}

func holding(field string, at time.Duration) string {
	return config(fmt.Sprintf("%s: %q", field, began.Add(at).Format(time.RFC3339)))
}

func agendaOf(goal judge.Goal, texts ...string) *judge.Agenda {
	seen := ended()
	seen.Passage = &judge.Passage{}
	return goal.NewAgenda(scenario.Spec{}, seen, stateAfter(0, texts...), 0)
}

func stopsOf(a *judge.Agenda, from time.Time) (stops []time.Duration) {
	for now, isLast := from, false; !isLast; {
		now, isLast = a.Next(now)
		stops = append(stops, now.Sub(from))
	}
	return stops
}

func around(before, after, again state.State) judge.Restarts {
	return judge.Restarts{Before: judge.Moment{State: before}, After: judge.Moment{State: after}, Again: judge.Moment{State: again}}
}

func lapsesAfter(a *judge.Agenda, passed time.Duration, texts ...string) []judge.Lapse {
	s := stateAfter(passed, texts...)
	a.Read(s, true)
	return a.Lapses(s, false)
}

var _ = Describe("An agenda", func() {
	It("stops in each hour of a day and on both sides of a recorded time, and ends, whenever it begins", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 200 {
			start, ahead := time.Duration(random.Int64N(int64(day))), (time.Hour + time.Duration(random.Int64N(int64(399*day)))).Truncate(time.Second)
			start = start.Truncate(time.Second)
			a := judge.Goal{}.NewAgenda(scenario.Spec{}, ended(), stateAfter(start, holding("until", start+ahead)), 0)
			stops := stopsOf(a, began.Add(start))
			for i, stop := range stops[1:] {
				Expect(stop).To(BeNumerically(">", stops[i]))
				Expect(stop - stops[i]).To(BeNumerically("<=", map[bool]time.Duration{true: 70 * time.Minute, false: 8 * day}[stops[i] < day]))
			}
			Expect(stops).To(ContainElement(And(BeNumerically(">", ahead*9/10), BeNumerically("<", ahead))))
			Expect(stops).To(ContainElement(And(BeNumerically(">", ahead+judge.Leeway), BeNumerically("<", ahead+2*judge.Leeway))))
			Expect(stops[len(stops)-1]).To(BeNumerically("~", max(ahead, 90*day), 2*time.Hour))
		}
	})

	It("does not go on to a time that is years ahead", func() {
		stops := stopsOf(agendaOf(judge.Goal{}, holding("until", 3650*day)), began)
		Expect(stops[len(stops)-1]).To(BeNumerically("~", 90*day, time.Hour))
	})

	It("finds a recorded time overdue only after the leeway, and only if it was to come", func() {
		a := agendaOf(judge.Goal{}, holding("until", day))
		Expect(lapsesAfter(a, day+judge.Leeway/2, holding("until", day))).To(BeEmpty())
		Expect(lapsesAfter(a, day+2*judge.Leeway, holding("until", day))).To(ConsistOf(HaveField("Sort", judge.Overdue)))
		Expect(lapsesAfter(agendaOf(judge.Goal{}, holding("since", 0)), day, holding("since", 0))).To(BeEmpty())
	})

	DescribeTable("lets a restart decide on a time that is overdue", func(after time.Duration, wanted bool) {
		a, old, now := agendaOf(judge.Goal{}, holding("until", day)), holding("until", day), day+time.Hour
		restarted := stateAfter(now, holding("until", after))
		_, _, fails := a.Review(lapsesAfter(a, now, old), around(stateAfter(now, old), restarted, restarted), false)
		Expect(fails).To(Equal(wanted))
		Expect(lapsesAfter(a, now+day, old)).To(HaveLen(map[bool]int{true: 1}[wanted]))
	}, Entry("which it renews", 2*day, true), Entry("which nothing ever renews", day, false))

	DescribeTable("holds a run to a renewal of its baseline", func(again time.Duration, wanted bool) {
		baseline := ended()
		baseline.Renewals = []judge.Renewal{{Kind: "ConfigMap", Field: "data.since", At: began.Add(16 * time.Hour)}}
		a, old, now := agendaOf(judge.Goal{Baseline: baseline}, holding("since", 0)), holding("since", 0), 17*time.Hour
		Expect(lapsesAfter(a, 16*time.Hour, old)).To(BeEmpty())
		restarts := around(stateAfter(now, old), stateAfter(now, holding("since", now)), stateAfter(now+again, holding("since", now+again)))
		_, _, fails := a.Review(lapsesAfter(a, now, old), restarts, false)
		Expect(fails).To(Equal(wanted))
	}, Entry("that one restart makes up for", time.Duration(0), true), Entry("but not to a stamp that each restart renews", time.Minute, false))

	DescribeTable("blames a run for an overdue time only if its baseline has renewed that by then", func(renewal time.Duration, wanted bool) {
		baseline := ended()
		baseline.Renewals = []judge.Renewal{{Kind: "ConfigMap", Field: "data.until", At: began.Add(renewal)}}
		old, now := holding("until", 30*day), 30*day+time.Hour
		a, stays := agendaOf(judge.Goal{Baseline: baseline}, old), stateAfter(now, old)
		_, _, fails := a.Review(lapsesAfter(a, now, old), around(stays, stays, stays), false)
		Expect(fails).To(Equal(wanted))
	}, Entry("in time", 20*day, true), Entry("or late itself", 40*day, false))

	DescribeTable("blames timers for what a restart changes", func(before, after string, wanted bool) {
		a := agendaOf(judge.Goal{}, before)
		_, _, fails := a.Review(nil, around(stateAfter(day, before), stateAfter(day, after), stateAfter(day, after)), false)
		Expect(fails).To(Equal(wanted))
	},
		Entry("such as a window", config("state: shut"), config("state: open"), true),
		Entry("but for what has yet to expire", holding("state: old, until", 2*day), holding("state: new, until", 3*day), false))

	It("blames time, and not the restart that makes an object notice that it has expired", func() {
		old, now := holding("until", day), day+time.Hour
		a, noticed := agendaOf(judge.Goal{}, ready, old), stateAfter(now, waiting, old)
		end, settled, fails := a.Review(lapsesAfter(a, now, ready, old), around(stateAfter(now, ready, old), noticed, noticed), false)
		Expect(fails).To(BeTrue())
		seen := ran(end, settled)
		seen.AtStep, seen.Passage = 1, &judge.Passage{Step: 1}
		Expect(titles(judge.Judge(scenario.Spec{}, seen, judge.Goal{}))).To(ConsistOf(ContainSubstring("Time passes: App stays Ready=False")))
	})

	It("expects health, until a time that the user wrote has passed", func() {
		Expect(lapsesAfter(agendaOf(judge.Goal{}, ready), day, waiting)).To(ConsistOf(HaveField("Sort", judge.Unhealthy)))
		Expect(lapsesAfter(agendaOf(judge.Goal{}, waiting), day, waiting)).To(BeEmpty())
		expired := stateAfter(day, waiting)
		expired.Origin.InputTimes = []string{began.Add(time.Hour).Format(time.RFC3339)}
		Expect(agendaOf(judge.Goal{}, ready).Lapses(expired, false)).To(BeEmpty())
	})
})

var _ = It("A wait for a timer is no note where the baseline waits as long, but for one jump", func() {
	covered, _ := sides["timer"]()
	covered.seen.Delay.Took, covered.goal.Baseline.MovedAt = 6*time.Minute, 5*time.Minute
	Expect(covered.under("", "").Failures).To(BeEmpty())
})
