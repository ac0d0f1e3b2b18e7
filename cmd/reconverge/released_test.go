package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

func against(habit string, args ...string) []string {
	return append(args, "--jobs=2", "--horizon=1s", "--", quirk, habit, "127.0.0.1:{port}")
}

// The files in testdata were written by those releases, and must never be changed. The entries under accept and rules are a user's.
var _ = Describe("What release 151c40a stored", func() {
	const replay = "shard-1/replays/lost-trigger-secret-930a.yaml"
	BeforeEach(func() { Expect(os.CopyFS(work, os.DirFS("testdata/151c40a"))).To(Succeed()) })

	It("merges, as two shards' reports, with the finding whole", func() {
		reconverge(result.ExitFindings, "report", "merge", "shard-0", "shard-1", "--out=all")
		merged, stored := report("all"), report("shard-1").Findings[0]
		Expect(merged.Summary).To(Equal(result.Summary{Runs: 2, Passed: 1, Failed: 1}))
		Expect(merged.Findings).To(ConsistOf(And(
			HaveField("ID", "lost-trigger-secret-930a"), HaveField("Message", ContainSubstring("does not watch the kind Secret")),
			HaveField("Differences", stored.Differences), HaveField("Failing", HaveLen(len(stored.Failing))))))
		Expect(written("all", merged.Findings[0].Replay)).To(Equal(written(replay)))
	})

	It("fails, as a replay file, until the bug is fixed", func() {
		Expect(os.Remove(filepath.Join(work, "reconverge.yaml"))).To(Succeed())
		reconverge(result.ExitFindings, against("blind", "run", replay)...)
		reconverge(result.ExitPassed, against("plain", "run", replay)...)
	})

	It("opens, as a configuration, with a warning to accept the finding again", func() {
		output := reconverge(result.ExitFindings, against("blind", "run", "both-orders.yaml")...)
		Expect(output).To(MatchRegexp(`(?s)lost-trigger-secret-930a is accepted, but.*Accept\s+the\s+finding\s+again`))
	})
})

var _ = Describe("What release 91e3373 stored", func() {
	var stored result.Finding
	var replay string
	BeforeEach(func() {
		Expect(os.CopyFS(work, os.DirFS("testdata/91e3373"))).To(Succeed())
		stored = report("shard-1").Findings[0]
		replay = filepath.Join("shard-1", stored.Replay)
	})

	It("merges, as two shards' reports, with the finding whole", func() {
		reconverge(result.ExitFindings, "report", "merge", "shard-0", "shard-1", "--out=all")
		Expect(report("all").Findings).To(ConsistOf(And(
			HaveField("ID", stored.ID), HaveField("Title", stored.Title), HaveField("Differences", stored.Differences),
			HaveField("Failing", stored.Failing), HaveField("ReplayFile", stored.ReplayFile), HaveField("StateFile", stored.StateFile))))
	})

	It("fails, as a replay file, under the same ID until the bug is fixed", func() {
		Expect(os.Remove(filepath.Join(work, "reconverge.yaml"))).To(Succeed())
		reconverge(result.ExitFindings, against("blind", "run", replay)...)
		Expect(report("reconverge-out").Findings).To(ConsistOf(HaveField("ID", stored.ID)))
		reconverge(result.ExitPassed, against("plain", "run", replay)...)
	})

	It("accepts, as a configuration, that finding, and warns of each rule that has gone", func() {
		reconverge(result.ExitPassed, against("blind", "run", "both-orders.yaml")...)
		Expect(report("reconverge-out")).To(And(HaveField("Accepted", ConsistOf(HaveField("ID", stored.ID))), HaveField("Warnings", ConsistOf(
			HavePrefix("The rule generation no longer"), HavePrefix("The rule history-stamp no longer"), HavePrefix("The rule read-once no longer")))))
	})
})
