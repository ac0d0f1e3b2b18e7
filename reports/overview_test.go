package reports_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// thinPass is an exploration that found nothing before its budget ran out.
func thinPass() *result.Report {
	r := &result.Report{
		Mode: "explore", Seconds: 180,
		Reference: &result.Reference{
			Inputs:  []result.Reached{{Object: widget.Path(), Conditions: "Ready=True/Configured"}, {Object: token.Path()}},
			Created: []string{config.Path()},
			Refused: []string{"delete Role shop/front: 403 roles is forbidden"},
		},
		Coverage: []result.Coverage{{Done: 12, Planned: 12}, {Family: "kill", Done: 17, Planned: 88}},
		SetAside: []result.SetAside{{Rule: "clock", Reason: "A time differs in each run.", Count: 12, Runs: 4}, {Rule: "race", Count: 1, Runs: 1}},
	}
	for i := range 100 {
		if run := (result.Run{ID: fmt.Sprint(i), Outcome: result.Passed}); i < 29 {
			r.Runs = append(r.Runs, run)
		} else {
			r.LeftOut = append(r.LeftOut, result.Run{ID: run.ID, Outcome: result.Skipped, Message: "the budget ran out"})
		}
	}
	r.Summarize()
	return r
}

var _ = Describe("What a pass is worth", func() {
	It("is in the terminal's last lines", func() {
		Expect(printed(thinPass(), "out")).To(Equal(`Left out: 71 runs: the budget ran out
Reference run:
  Widget/shop/front: Ready=True/Configured
  Secret/shop/front-token: no conditions
  Created: ConfigMap/shop/front-config
  Still refused: delete Role shop/front: 403 roles is forbidden
Set aside by rules: clock 12 in 4 runs, race 1 in 1 run
Coverage: no fault 12 of 12, kill 17 of 88
PASS 29 runs in 3m0s: 29 passed; 71 left out; 29% of 100 planned runs made
`))
	})

	It("is in every file", func() {
		files := written(thinPass())
		for _, name := range []string{"report.html", "junit.xml"} {
			for _, text := range []string{"Ready=True/Configured", config.Path(), "roles is forbidden", "17 of 88", "12 in 4 runs"} {
				Expect(files[name]).To(ContainSubstring(text), name)
			}
		}
		Expect(files["report.html"]).To(And(ContainSubstring("29% of 100 planned runs made"), ContainSubstring("A time differs in each run.")))
		dir := GinkgoT().TempDir()
		Expect(reports.Write(dir, thinPass())).To(Succeed())
		Expect(reports.Read(dir)).To(And(
			HaveField("Reference", thinPass().Reference), HaveField("Coverage", thinPass().Coverage), HaveField("SetAside", thinPass().SetAside)))
	})

	It("says in the terminal and in every file that runs were live", func() {
		report := thinPass()
		report.Runs[0].Live = true
		Expect(printed(report, "out")).To(ContainSubstring("Live runs: 1 of"))
		for _, name := range []string{"report.html", "summary.md", "junit.xml"} {
			Expect(written(report)[name]).To(ContainSubstring("Live runs"), name)
		}
	})

	It("takes a few lines, however much there is", func() {
		r := thinPass()
		r.Reference = &result.Reference{}
		Expect(printed(r, "")).To(ContainSubstring("Reference run:\n  Created: nothing\n"))
		for i := range 700 {
			name := fmt.Sprint("Widget/shop/", i)
			r.Reference.Inputs = append(r.Reference.Inputs, result.Reached{Object: name})
			r.Reference.Created, r.Reference.Refused = append(r.Reference.Created, name), append(r.Reference.Refused, name)
		}
		for i := range 12 {
			r.Coverage = append(r.Coverage, result.Coverage{Family: fmt.Sprint("family-", i), Planned: 1000})
		}
		text := printed(r, "")
		Expect(strings.Count(text, "\n")).To(BeNumerically("<", 30))
		Expect(strings.Count(text, " 0 of 1000")).To(Equal(12), "no family is dropped or split")
		Expect(text).To(And(ContainSubstring("692 more"), ContainSubstring("under 1% of"), Not(MatchRegexp(`.{101}`))))
	})

	It("says which counts are guesses, also once shards are merged", func() {
		exact, guessed := shard(0, 2), shard(1, 2)
		exact.Coverage = []result.Coverage{{Family: "orders", Done: 2, Planned: 2}, {Family: "kill", Done: 1, Planned: 3}}
		guessed.Coverage, guessed.MinCoverage = []result.Coverage{{Family: "kill", Planned: 5, Estimated: true}}, 50
		whole := wholeOf([]*result.Report{exact, guessed})
		Expect(printed(whole, "")).To(And(ContainSubstring("orders 2 of 2, kill 1 of about 8\n"),
			ContainSubstring("3 of about 10 (30%)"), ContainSubstring("30% of about 10 planned runs")))
		Expect(written(whole)).To(And(
			HaveKeyWithValue("report.html", ContainSubstring("1 of about 8")), HaveKeyWithValue("junit.xml", ContainSubstring("1 of about 8"))))
	})

	It("needs no coverage where every written run was made", func() {
		r := &result.Report{Mode: "run", Coverage: []result.Coverage{{Done: 1, Planned: 1}}}
		Expect(printed(r, "")).NotTo(ContainSubstring("Coverage"))
		r.Mode = "explore"
		Expect(printed(r, "")).To(ContainSubstring("Coverage: no fault 1 of 1\n"))
	})
})

var _ = Describe("A minimum coverage", func() {
	DescribeTable("decides between a pass and no verdict", func(least float64, status int) {
		r := thinPass()
		r.MinCoverage = least
		Expect(r.ExitStatus()).To(Equal(status))
		r.Coverage = nil
		Expect(r.ExitStatus()).To(Equal(status), "a report without families has its runs counted")
	},
		Entry(nil, 0.0, result.ExitPassed), Entry(nil, 29.0, result.ExitPassed),
		Entry(nil, 29.1, result.ExitInconclusive), Entry(nil, 100.0, result.ExitInconclusive),
	)

	It("is named as the cause in every report", func() {
		r := thinPass()
		r.MinCoverage = 80
		const why = "29 of 100 (29%) were made, and the minimum coverage for a pass is 80%."
		Expect(printed(r, "")).To(ContainSubstring("Too few runs: " + why + "\nINCONCLUSIVE "))
		Expect(written(r)).To(And(HaveKeyWithValue("report.html", ContainSubstring(why)), HaveKeyWithValue("junit.xml", ContainSubstring(why))))
		Expect(junitOf(r).Errors).To(Equal(1))
	})

	It("hides no finding, and fails no shard that had nothing to do", func() {
		r := thinPass()
		r.MinCoverage, r.Findings = 80, sample().Findings
		Expect(r.ExitStatus()).To(Equal(result.ExitFindings))
		Expect(printed(r, "")).NotTo(ContainSubstring("Too few runs"))
		Expect((&result.Report{MinCoverage: 100}).ExitStatus()).To(Equal(result.ExitPassed))
	})
})

var _ = Describe("Merging shards", func() {
	var a, b *result.Report
	BeforeEach(func() { a, b = shard(0, 2), shard(1, 2) })
	merged := func() *result.Report {
		GinkgoHelper()
		whole, err := reports.Merge([]*result.Report{b, a})
		Expect(err).NotTo(HaveOccurred())
		return whole
	}

	It("adds up coverage and what was set aside, and holds the whole to the minimum", func() {
		a.Coverage, a.SetAside, a.Reference = thinPass().Coverage, thinPass().SetAside, &result.Reference{}
		b.Coverage = []result.Coverage{{Family: "hold", Done: 20, Planned: 20}, {Family: "kill", Done: 71, Planned: 80}}
		b.SetAside, b.Reference = []result.SetAside{{Rule: "race", Count: 5, Runs: 2}}, thinPass().Reference
		a.MinCoverage, b.MinCoverage = 60, 60
		Expect(merged()).To(And(
			HaveField("Coverage", []result.Coverage{{Done: 12, Planned: 12}, {Family: "kill", Done: 88, Planned: 168}, {Family: "hold", Done: 20, Planned: 20}}),
			HaveField("SetAside", []result.SetAside{a.SetAside[0], {Rule: "race", Count: 6, Runs: 3}}),
			HaveField("Reference", b.Reference), HaveField("ExitStatus()", result.ExitPassed)))
		Expect(a).To(And(HaveField("Coverage", thinPass().Coverage), HaveField("ExitStatus()", result.ExitInconclusive)))
		b.MinCoverage = 61
		Expect(merged().ExitStatus()).To(Equal(result.ExitInconclusive))
	})

	It("lists the triggers of all, that of the replay file first", func() {
		a.Findings = []result.Finding{{ID: "x", Steps: []string{"1", "2"}, Triggers: []string{"long", "both"}}}
		b.Findings = []result.Finding{{ID: "x", Steps: []string{"1"}, Triggers: []string{"short", "both"}}}
		Expect(merged().Findings).To(ConsistOf(HaveField("Triggers", []string{"short", "both", "long"})))
	})

	It("warns of an accepted ID only if every shard is sure that it matched nothing", func() {
		a.UnusedAccepts = []string{"in-b", "nowhere"}
		Expect(merged().Warnings).To(BeEmpty())
		b.UnusedAccepts = []string{"in-a", "nowhere"}
		Expect(merged().Warnings).To(ConsistOf("These accepted findings did not occur in any shard: nowhere."))
	})
})
