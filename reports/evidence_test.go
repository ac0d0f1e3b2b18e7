package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("The first round", func() {
	kill := result.Due{Part: result.DueFault, What: "kill after create of Service web"}
	field := result.Due{Part: result.DueField, What: "spec.size of Widget shop/front"}

	It("keeps a thin pass from counting, and says what is missing and how long that would take", func() {
		r := thinPass()
		r.FirstRound = result.FirstRound{Missing: []result.Due{kill, field}, Seconds: 118}
		Expect(r.ExitStatus()).To(Equal(result.ExitInconclusive))
		for _, text := range []string{printed(r, ""), written(r)["report.html"], written(r)["junit.xml"], written(r)["summary.md"]} {
			Expect(strings.Join(strings.Fields(text), " ")).To(And(
				ContainSubstring("not injected: "+kill.What), ContainSubstring("not edited: "+field.What), ContainSubstring("about 2m0s more")))
		}
		r.HasMinCoverage = true
		Expect(r.ExitStatus()).To(Equal(result.ExitPassed))
	})

	It("is done by all shards together", func() {
		parts := shardsWith(nil, nil)
		parts[0].FirstRound = result.FirstRound{Missing: []result.Due{kill, field}}
		parts[1].FirstRound = result.FirstRound{Done: []result.Due{kill}}
		Expect(wholeOf(parts).FirstRound.Missing).To(ConsistOf(field))
	})
})

var _ = Describe("The properties", func() {
	tally := func() []result.Tally {
		return []result.Tally{{Property: result.NoLeaks, Held: 7, Violated: 2, NotChecked: 3, Reasons: map[result.Unchecked]int{result.BaselineFailed: 3}}}
	}

	It("are counted in each report, beside the fields that were never compared", func() {
		r := thinPass()
		r.Properties, r.Uncompared = tally(), []result.Uncompared{{Object: token.Path(), Field: "data.a[json].salt", Rule: "random"}}
		for _, text := range []string{printed(r, ""), written(r)["report.html"], written(r)["summary.md"]} {
			Expect(text).To(And(MatchRegexp(`no-leaks\D*7\D*2\D*3`), ContainSubstring("data.a[json].salt")))
		}
		Expect(printed(r, "")).To(ContainSubstring("the baseline failed"))
	})

	It("add up over shards, which stay as they are", func() {
		parts := shardsWith(nil, nil)
		parts[0].Properties, parts[1].Properties = tally(), tally()
		Expect(wholeOf(parts).Properties).To(ConsistOf(And(HaveField("Held", 14), HaveField("Reasons", HaveKeyWithValue(result.BaselineFailed, 6)))))
		Expect(parts[0].Properties).To(Equal(tally()))
	})
})

var _ = It("Shards' findings that point to one flaw are merged", func() {
	first, second := found("wedged-a-changed-0000000000", 1), found("wedged-b-changed-1111111111", 2)
	first.Roots, second.Roots = []string{"abcd"}, []string{"abcd"}
	merged := wholeOf(shardsWith([]result.Finding{first}, []result.Finding{second}))
	Expect(merged.Findings).To(ConsistOf(HaveField("IDs()", Equal([]string{first.ID, second.ID}))))
})
