package judge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// stale returns the failure of an update that has not reached some fields of the child.
func stale(fields ...string) *judge.Failure {
	var got, want []string
	for _, field := range fields {
		got, want = append(got, field+": old-"+field), append(want, field+": new-"+field)
	}
	return verdict(after(trace.Changed, ready, config(strings.Join(got, ", "))), ended(config(strings.Join(want, ", "))))
}

func lateSecret() *judge.Failure {
	return verdict(ran(moment(waiting, token), moment(ready, token)), nil)
}

func deletedChildSecret() *judge.Failure {
	const own = `{kind: Secret, metadata: {name: own}}`
	seen := ran(moment(ready), moment(ready, own), trace.Input{At: 9, Step: 3, Object: key(own), Action: trace.Deleted})
	seen.Events[1].Object = key(own)
	return verdict(seen, nil)
}

func fieldsOf(f *judge.Failure) (fields []string) {
	for _, d := range f.Differences {
		fields = append(fields, d.Field)
	}
	return fields
}

var _ = Describe("IDs", func() {
	It("never change, since users store them", func() {
		Expect(lateSecret().ID()).To(Equal("lost-trigger-secret-created-late-cd5567bcd5"))
		Expect(stale("size").ID()).To(Equal("wedged-app-changed-c96c1692ff"))
	})

	It("differ for two bugs about one kind", func() {
		Expect(deletedChildSecret().IsCoveredBy(lateSecret().ID())).To(BeFalse())
		Expect(lateSecret().IsCoveredBy(deletedChildSecret().ID())).To(BeFalse())
	})

	It("cover the differences that they were made of, and leave the rest", func() {
		covered, rest := stale("size", "tier").Split(stale("size").ID())
		Expect(fieldsOf(covered)).To(ConsistOf("data.size"))
		Expect(rest.ID()).To(Equal(stale("tier").ID()))
	})

	It("of a note do not cover the finding that looks like it", func() {
		covered, _ := sides["reason"]()
		Expect(only(covered.under("reason", "fail")).IsCoveredBy(only(covered.under("", "")).ID())).To(BeFalse())
	})
})

var _ = Describe("Grouping", func() {
	It("makes one finding of a stall that several triggers lead into", func() {
		killed := ended(waiting, token)
		groups := judge.GroupFailures([]*judge.Failure{
			only(judge.Judge(faulted(killAfterUpdate), killed, judge.Goal{Baseline: ended(ready, token)})),
			verdict(ended(waiting, token), ended(ready, token)),
		}, nil)
		Expect(groups).To(HaveLen(1))
		Expect(groups[0].Members).To(HaveEach(HaveField("Class", result.Wedged)))
	})

	It("loses no difference, counts none twice, and owes nothing to the order of the failures", func() {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		summary := func(groups []judge.Group) (ids []string) {
			for _, g := range groups {
				ids = append(ids, fmt.Sprint(g.ID, len(g.Members)))
			}
			return ids
		}
		for range 100 {
			var failures []*judge.Failure
			for range 1 + random.IntN(5) {
				fields := []string{"a", "b", "c", "d"}
				random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
				failures = append(failures, stale(fields[:1+random.IntN(3)]...))
			}
			groups, found := judge.GroupFailures(failures, nil), map[*judge.Failure][]string{}
			for _, g := range groups {
				for _, member := range g.Members {
					Expect(member.IsCoveredBy(g.ID)).To(BeTrue())
					found[member.Of] = append(found[member.Of], fieldsOf(member.Failure)...)
				}
			}
			for _, f := range failures {
				Expect(found[f]).To(ConsistOf(fieldsOf(f)))
			}
			slices.Reverse(failures)
			Expect(summary(judge.GroupFailures(failures, nil))).To(Equal(summary(groups)))
		}
	})
})
