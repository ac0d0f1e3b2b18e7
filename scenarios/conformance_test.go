package scenarios_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const conformanceOut = "out/conformance"

var conformanceTable = table{
	header: []string{"SUBJECT", "SCENARIO", "RUNS", "CLASS FOUND", "TWIN PASSED", "REPLAYED", "AS WANTED"},
	footer: "Reports are in " + conformanceOut,
}

var _ = Describe("Conformance:", Label("conformance"), Ordered, ContinueOnFailure, func() {
	var jobs []*job
	BeforeAll(func() {
		Expect(os.RemoveAll(conformanceOut)).To(Succeed())
		start(jobs)
	})
	for _, c := range cases {
		if !selected("conformance", c.part, c.subject.name) {
			continue
		}
		j := newJob(c, conformanceOut)
		jobs = append(jobs, j)
		It(c.String()+" "+c.requirement(), Label(c.part, c.subject.name), func(ctx SpecContext) {
			o := j.wait(ctx)
			conformanceTable.add(c.subject.name, c.scenario, fmt.Sprint(o.subject.report.Summary.Runs), o.subject.classes(),
				asWanted(o.twin), asWanted(o.subjectReplay, o.twinReplay), yesOrNo(o.surprises() == nil))
			if err := o.surprises(); err != nil {
				Fail(err.Error())
			}
		})
	}
})

func (c testCase) requirement() string {
	if c.class == "" {
		return "passes"
	}
	return fmt.Sprintf("fails as %s, and its twin passes", c.class)
}

func (v *verdict) classes() string {
	var classes []string
	for _, finding := range v.report.Findings {
		classes = append(classes, string(finding.Class))
	}
	return cmp.Or(strings.Join(classes, ", "), "none")
}

func asWanted(verdicts ...*verdict) string {
	ok := true
	for _, v := range verdicts {
		if v == nil {
			return "-"
		}
		ok = ok && v.surprise == nil
	}
	return yesOrNo(ok)
}

func yesOrNo(ok bool) string {
	if ok {
		return "yes"
	}
	return "NO"
}
