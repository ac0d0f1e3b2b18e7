package plan_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
)

var _ = Describe("An exploration's kill before a write", func() {
	write := func(name string, revision uint64) trace.Event {
		return trace.Event{Type: trace.Request, Step: 1, Verb: "create", Code: 201, Revision: revision, Object: object.Key{Kind: "Secret", Name: name}}
	}
	kills := func(sweeper *plan.Sweeper, events ...trace.Event) (faults []string) {
		base := plan.Base{Run: explore(configMap("a", "x")).Reference(), Seen: &trace.Recording{Events: events}}
		for _, run := range sweeper.Sweep(base, scenario.SweepKill) {
			faults = append(faults, run.Fault)
		}
		return faults
	}
	const beforeSecond = "kill before create of Secret second"

	DescribeTable("is planned only if the kill after the write before differs", func(between trace.Event, differs bool) {
		planned := kills(&plan.Sweeper{Samples: true}, write("first", 10), between, write("second", 20))
		Expect(planned).To(ContainElements("kill before create of Secret first", "kill after create of Secret first", "kill after create of Secret second"))
		Expect(slices.Contains(planned, beforeSecond)).To(Equal(differs))
	},
		Entry("not by a read", trace.Event{Type: trace.Request, Step: 1, Verb: "get"}, false),
		Entry("nor by its own change", trace.Event{Type: trace.Change, Step: 1, Revision: 10, Actor: trace.ByController}, false),
		Entry("nor by an earlier change that is recorded late", trace.Event{Type: trace.Change, Step: 1, Revision: 9}, false),
		Entry("by another's change", trace.Event{Type: trace.Change, Step: 1, Revision: 15, Actor: trace.ByNode}, true),
		Entry("by an outside call", trace.Event{Type: trace.Request, Step: 1, Verb: "GET", External: "vault"}, true),
		Entry("by a timer", trace.Event{Type: trace.Jump, Step: 1}, true))

	It("is planned where the kill after the write before was tried from another state", func() {
		sweeper := &plan.Sweeper{Samples: true}
		kills(sweeper, write("first", 10))
		Expect(kills(sweeper, write("first", 10), write("second", 20))).To(ContainElement(beforeSecond))
	})

	It("can be asked for by its ID, and is in every sweep of a scenario", func() {
		for _, sweeper := range []*plan.Sweeper{{Samples: true, KeepsEqual: true}, {}} {
			Expect(kills(sweeper, write("first", 10), write("second", 20))).To(ContainElement(beforeSecond))
		}
	})
})

var _ = Describe("An exploration's faults on a write that changes nothing", func() {
	update := func(name string, revision uint64) trace.Event {
		return trace.Event{Type: trace.Request, Step: 1, Verb: "update", Code: 200, Revision: revision, Object: object.Key{Kind: "Secret", Name: name}}
	}
	change := func(verb, name string, revision uint64) trace.Event {
		return trace.Event{Type: trace.Change, Step: 1, Verb: verb, Revision: revision, Actor: trace.ByController, Object: object.Key{Kind: "Secret", Name: name}}
	}
	faults := func(sweeper *plan.Sweeper, events ...trace.Event) (faults []string) {
		base := plan.Base{Run: explore(configMap("a", "x")).Reference(), Seen: &trace.Recording{Events: events}}
		for _, run := range slices.Concat(sweeper.Sweep(base, scenario.SweepError), sweeper.Sweep(base, scenario.SweepKill)) {
			faults = append(faults, run.Fault)
		}
		return faults
	}
	// Each reconcile updates both, and only the first changes one.
	reconciles := []trace.Event{update("same", 3), update("new", 10), change("updated", "new", 10), update("same", 3), update("new", 10), update("same", 3)}

	It("are no kill, and one error for each work that it would hold up", func() {
		Expect(faults(&plan.Sweeper{Samples: true}, reconciles...)).To(ConsistOf(
			"500 on update of Secret same", "500 on update of Secret same, 2nd time", "500 on update of Secret new", "500 on update of Secret new, 2nd time",
			"kill before update of Secret new", "kill after update of Secret new"))
	})

	It("leave those on the same write where it does change something", func() {
		sweeper := &plan.Sweeper{Samples: true}
		faults(sweeper, reconciles...)
		Expect(faults(sweeper, update("same", 11), change("updated", "same", 11))).To(HaveLen(3))
	})

	It("are not those on the update that lets an object go", func() {
		Expect(faults(&plan.Sweeper{Samples: true}, update("same", 3), change("deleted", "same", 11))).To(HaveLen(3))
	})

	It("can be asked for by their IDs", func() {
		Expect(faults(&plan.Sweeper{Samples: true, KeepsEqual: true}, reconciles...)).To(HaveLen(3 * 5))
	})
})
