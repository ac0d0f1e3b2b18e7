package matrix_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/model/result"
)

// onBadDays explores just the given runs, with real workloads and the default deadline.
func onBadDays(rows string, runs ...operator.Run) invocation {
	return byDefault(invocation{defects: rows, runs: runs, shape: withPods})
}

var _ = Describe("On a bad day,", Label("soak", "bad-days"), func() {
	fixes := map[string]string{
		"failed-job-awaited": "migrates", "failed-job-counts": "migrates", "autoscaler-undone": "autoscaled", "address-ignored": "load-balanced",
	}
	for _, defect := range operator.BadDayDefects {
		itAhead("an exploration finds "+defect.Name+", and its replay passes once that is fixed", func(t *trial) {
			report := t.explore(onBadDays(defect.Name, defect.Run))
			t.Expect(report.Findings).To(ConsistOf(findingFor(defect)))
			replay := filepath.Join(t.latest(), report.Findings[0].Replay)
			t.Expect(t.runFile(replay, onBadDays(defect.Name)).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
			t.Expect(t.runFile(replay, onBadDays(fixes[defect.Name])).ExitStatus()).To(Equal(result.ExitPassed))
		}, inCI(defect.Name, "conflict-swallowed", "failed-job-counts", "autoscaler-undone")...)
	}

	itAhead("the correct form passes all those runs", func(t *trial) {
		runs := []operator.Run{{Order: "Widget demo (deleted|created again)", Fault: "in the foreground|while the watch of .* is stale"}}
		for _, defect := range operator.BadDayDefects {
			// These two need a finalizer or a child that the correct form lacks.
			if defect.Name != "finalizer-needs-child" && defect.Name != "old-child-trusted" {
				runs = append(runs, defect.Run)
			}
		}
		report := t.expectPass(onBadDays("migrates,autoscaled,load-balanced", runs...))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "failed-job")))
		t.Expect(report.Properties).To(ContainElement(And(HaveField("Property", result.HonestStatus), HaveField("Held", 2))))
	}, "conformance")

	itAhead("an owner that never waits for its workload is a note", func(t *trial) {
		report := t.expectPass(onBadDays("ready-at-once", operator.Run{Order: "the given order", Fault: ".* pull .*"}))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "early-ready")))
	})

	itAhead("an operator that waits for a bound claim before it makes the Pod does not pass", func(t *trial) {
		report := t.explore(onBadDays("awaits-bound-claim"))
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.Reference.Inputs).To(ContainElement(HaveField("Conditions", ContainSubstring("ClaimPending"))))
	})
})
