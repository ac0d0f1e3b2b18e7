package reports_test

import (
	"encoding/xml"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

type junit struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Suites   []struct {
		Name  string `xml:"name,attr"`
		Cases []struct {
			Name    string `xml:"name,attr"`
			Time    string `xml:"time,attr"`
			Failure string `xml:"failure"`
		} `xml:"testcase"`
	} `xml:"testsuite"`
}

func junitOf(r *result.Report) (parsed junit) {
	GinkgoHelper()
	text := written(r)["junit.xml"]
	Expect(text).NotTo(MatchRegexp(unsafeCharacter))
	Expect(xml.Unmarshal([]byte(text), &parsed)).To(Succeed())
	return parsed
}

var _ = Describe("junit.xml", func() {
	It("has a suite per scenario and a case per run", func() {
		r := sample()
		r.Runs[5].Scenario, r.Runs[0].Seconds = "other", 1e-7
		got := junitOf(r)
		Expect([]int{got.Tests, got.Failures, got.Errors, got.Skipped}).To(Equal([]int{27, 2, 1, 1}))
		Expect(got.Suites).To(HaveExactElements(HaveField("Name", "widgets"), HaveField("Cases", HaveLen(1))))
		Expect(got.Suites[0].Cases[0]).To(And(HaveField("Time", "0.000"), HaveField("Failure", And(
			ContainSubstring("TokenMissing"), ContainSubstring("reconverge run ")))))
	})

	It("fails for a finding that no run showed", func() {
		Expect(junitOf(&result.Report{Findings: sample().Findings})).To(HaveField("Failures", 2))
	})

	It("does not pass an invocation that was cut short or judged nothing", func() {
		Expect(junitOf(&result.Report{Interrupted: true})).To(HaveField("Errors", 1))
		r := &result.Report{LeftOut: sample().LeftOut}
		r.Summarize()
		Expect(junitOf(r)).To(HaveField("Errors", 1))
	})

	It("keeps any text as text", func() {
		Expect(junitOf(hostile()).Suites[0].Cases[0].Name).To(ContainSubstring(markup + `\x1b[2J`))
	})
})
