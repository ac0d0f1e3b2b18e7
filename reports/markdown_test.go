package reports_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

var _ = Describe("The Markdown summary", func() {
	It("has one table of what was covered, which adds up over shards", func() {
		reached := func(index int, struck bool, unreached ...result.Function) *result.Report {
			r := shard(index, 2)
			r.Rights, r.UnusedRights = 5, []string{"get pods"}
			r.Writes = []result.Write{{Request: "create Secret", Struck: struck}, {Request: "update Widget"}}
			r.Code = &result.Code{Functions: 4, Unreached: unreached, Profile: []byte("mode: set\nblock\n")}
			return r
		}
		never, once := result.Function{Name: "never", Place: "x/a.go:1"}, result.Function{Name: "once", Place: "x/a.go:9"}
		merged, err := reports.Merge([]*result.Report{reached(0, false, never, once), reached(1, true, never)})
		Expect(err).NotTo(HaveOccurred())
		Expect(string(merged.Code.Profile)).To(Equal("mode: set\nblock\nblock\n"))
		Expect(string(reports.Markdown(merged, "out"))).To(And(
			ContainSubstring("| Writes with a fault injected | 1 of 2 |\n| Permissions used | 4 of 5 |\n| Functions reached | 3 of 4 |\n"),
			ContainSubstring("never (x/a.go:1)")))
	})

	It("has users' text only as code", func() {
		r := hostile()
		r.Warnings = append(r.Warnings, "`@team <b class=injected>")
		summary := string(reports.Markdown(r, "out"))
		Expect(summary).To(And(ContainSubstring("injected"), Not(MatchRegexp(unsafeCharacter))))
		code := regexp.MustCompile("(?s:```text\n.*?\n```\n)|`` .* ``|` [^`\n]* `")
		Expect(code.ReplaceAllString(summary, "")).NotTo(Or(ContainSubstring("class=injected"), ContainSubstring("@team")))
	})
})
