package matrix_test

import (
	"slices"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/reconverge/reconverge/internal/model/result"
)

// aFinding matches a finding whose first trigger is the given one, and whose message matches each pattern.
func aFinding(class result.Class, trigger string, patterns ...string) types.GomegaMatcher {
	return And(HaveField("Class", class), HaveField("Triggers", WithTransform(func(all []string) string { return all[0] }, Equal(trigger))), saying(patterns...))
}

func saying(patterns ...string) types.GomegaMatcher {
	var all []types.GomegaMatcher
	for _, pattern := range patterns {
		all = append(all, MatchRegexp(pattern))
	}
	return HaveField("Message", And(all...))
}

func notSaying(pattern string) types.GomegaMatcher { return Not(saying(pattern)) }

// expectPass explores, and makes sure that the pass is not for want of the runs.
func (t *trial) expectPass(i invocation) *result.Report {
	report := t.explore(i)
	t.Expect(report.Findings).To(BeEmpty())
	t.Expect(report.ExitStatus()).To(Equal(result.ExitPassed))
	for _, run := range i.runs {
		t.Expect(made(report, run)).To(BeTrue(), "%+v was not made", run)
	}
	return report
}

func findingsAndNotes(report *result.Report) []result.Finding {
	return slices.Concat(report.Findings, report.Notes)
}
