package matrix_test

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func (t *trial) expectInconclusive(report *result.Report, words string) {
	t.Expect(report.Findings).To(BeEmpty())
	t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	t.Expect(report.Runs).To(ContainElement(And(HaveField("Outcome", result.Inconclusive), saying(words))))
}

func tallyOf(property result.Property, report *result.Report) result.Tally {
	return report.Properties[slices.Index(result.Properties, property)]
}

var _ = Describe("A pass needs evidence:", Label("conformance", "evidence"), func() {
	itAhead("a replay file passes only against a controller that does its work", func(t *trial) {
		report := t.explore(showing("memory-set-once"))
		replay := filepath.Join(t.latest(), report.Findings[0].Replay)
		t.Expect(os.ReadFile(replay)).NotTo(ContainSubstring("tries"))
		t.expectInconclusive(t.runFile(replay, invocation{defects: "never-wakes"}), "wrote nothing")
		t.expectInconclusive(t.runFile(replay, invocation{defects: "never-ready"}), "Ready=False/Reconciling")
		t.Expect(t.runFile(replay, invocation{}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("a replay file keeps the inputs that only the fixed controller needs", func(t *trial) {
		report := t.explore(showing("no-secret-watch"))
		t.Expect(report.Findings).To(ConsistOf(HaveField("ID", releasedIDs["no-secret-watch"])))
		replay := filepath.Join(t.latest(), report.Findings[0].Replay)
		t.Expect(t.runFile(replay, invocation{defects: "no-secret-watch"}).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
		t.Expect(t.runFile(replay, invocation{}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("a replay that expects something to be gone does not pass a controller that makes nothing", func(t *trial) {
		report := t.run("service-goes.yaml", invocation{defects: "no-owner"})
		replay := filepath.Join(t.latest(), report.Findings[0].Replay)
		t.expectInconclusive(t.runFile(replay, invocation{defects: "never-wakes"}), "wrote nothing")
		t.Expect(t.runFile(replay, invocation{}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("a finalizer and errors are no work", func(t *trial) {
		t.expectInconclusive(t.explore(invocation{defects: "only-errors"}), "cannot log in to the licence server")
	})

	itAhead("a wait without end is inconclusive, unless it is named as healthy", func(t *trial) {
		i := invocation{defects: "never-ready"}
		t.expectInconclusive(t.explore(i), "no input is ever healthy")
		i.compare.Healthy = []scenario.KindCondition{{Type: "Ready", Status: "False", Reason: "Reconciling"}}
		t.expectPass(i)
	})

	itAhead("an upgrade from a version that never writes is no upgrade", func(t *trial) {
		i := t.upgradingFrom("never-wakes", invocation{runs: []operator.Run{{Order: "everything before the start", Fault: "upgrade"}}})
		t.expectInconclusive(t.explore(i), "the previous version wrote nothing")
	})

	itAhead("a budget that ends before the first round is inconclusive, unless a minimum coverage decides", func(t *trial) {
		report := t.explore(invocation{adjust: func(options *campaign.Options) { options.Budget, options.Only, options.Bases = time.Second, nil, nil }})
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.FirstRound.Seconds).To(BeNumerically(">", 0))
		t.Expect(report.FirstRound.Missing).To(ContainElements(
			result.Due{Part: result.DueFamily, What: "kill"}, result.Due{Part: result.DueChange, What: "Secret credentials late"},
			result.Due{Part: result.DueFault, What: "kill after create of Service default/demo-service"},
			result.Due{Part: result.DueField, What: "spec.replicas of Widget default/demo"}))
		report.HasMinCoverage = true
		t.Expect(report.ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("the replay of a bug that strikes now and then is tried until it does", func(t *trial) {
		i := invocation{defects: "racy-secret-watch", args: []string{"--draws", filepath.Join(t.out, "draws")}}
		report := t.run("secret-late-often.yaml", i)
		t.Expect(findingsAndNotes(report)).To(ConsistOf(saying("SecretNotFound")))
		replay := filepath.Join(t.latest(), findingsAndNotes(report)[0].Replay)
		t.Expect(os.ReadFile(replay)).To(MatchRegexp(`tries: ([6-9]|\d\d)`))
		for range 2 {
			t.Expect(t.runFile(replay, i).ExitStatus()).To(Equal(result.ExitFindings))
		}
	})

	itAhead("a run whose baseline fails is not checked, and does not pass", func(t *trial) {
		report := t.run("baseline-crashes.yaml", invocation{defects: "probe-assumed"})
		t.Expect(report.Runs).To(ConsistOf(And(HaveField("Outcome", result.Inconclusive), saying("baseline"))))
		t.Expect(tallyOf(result.OrderIndependent, report)).To(And(
			HaveField("Held", 0), HaveField("Reasons", HaveKeyWithValue(result.BaselineFailed, 1))))
	})
})

var _ = Describe("History is not staleness:", Label("conformance", "history"), func() {
	const recording = "generation-hash,revision-child,reissued-certificate,packed-config"

	itAhead("hashes, revisions and new certificates pass, and what was not compared is listed", func(t *trial) {
		report := t.expectPass(invocation{habits: recording, runs: []operator.Run{{Order: `.* updated \([23]\)(, taken back)?`}}})
		t.Expect(report.Notes).To(BeEmpty())
		t.Expect(report.SetAside).To(ContainElement(HaveField("Rule", "history")))
		t.Expect(report.Uncompared).To(ContainElement(
			result.Uncompared{Object: "Secret/default/demo-packed", Field: "data.config.gz[gzip][json].salt", Rule: "random"}))
		t.Expect(tallyOf(result.OrderIndependent, report)).To(And(HaveField("Held", len(report.Runs)), HaveField("NotChecked", 0)))
	})

	itAhead("a stale field is found beside them, and beside a warning that has nothing to do with it", func(t *trial) {
		i := showing("memory-set-once")
		i.habits = recording + ",first-warning"
		t.Expect(t.explore(i).Findings).To(ConsistOf(And(aFinding(result.Wedged, "Widget changed", "memoryBytes"), HaveField("Differences", HaveLen(1)))))
	})

	itAhead("a stale part of a Secret is named, and its value is not", func(t *trial) {
		report := t.explore(showing("packed-level-kept"))
		t.Expect(report.Findings).To(ConsistOf(HaveField("Differences", ConsistOf(result.Difference{
			Object: "Secret/default/demo-packed", Field: "data.config.gz[gzip][json].logLevel", Want: "[redacted]", Got: "[redacted, different]",
		}))))
	})

	for _, name := range []string{"levels-accumulate", "reload-marked-second", "alert-kept"} {
		itAhead("the replay of "+name+" fails until it is fixed", func(t *trial) {
			report := t.explore(showing(name))
			t.Expect(score([]operator.Defect{defectNamed(name)}, report)).To(BeEmpty())
			replay := filepath.Join(t.latest(), report.Findings[0].Replay)
			t.Expect(t.runFile(replay, invocation{defects: name}).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
			t.Expect(t.runFile(replay, invocation{habits: "reload-mark"}).ExitStatus()).To(Equal(result.ExitPassed))
		})
	}

	itAhead("a finished child that is not made again is a note", func(t *trial) {
		report := t.expectPass(invocation{defects: "one-time-request", runs: []operator.Run{{Order: "its Backend .* deleted"}}})
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "one-shot")))
	})
})
