package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
)

// The files in testdata/151c40a were written by that release, and must never be changed. The accept entry is a user's.
var _ = Describe("What release 151c40a stored", func() {
	const replay = "shard-1/replays/lost-trigger-secret-930a.yaml"
	against := func(habit string, args ...string) []string {
		return append(args, "--jobs=2", "--horizon=1s", "--", quirk, habit, "127.0.0.1:{port}")
	}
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

	It("accepts, as a configuration, the finding that it names by its old ID", func() {
		Expect(reconverge(result.ExitPassed, against("blind", "run", "both-orders.yaml")...)).To(MatchRegexp(`(?s)now has the ID.*\nAccepted: Secret created late`))
		Expect(report("reconverge-out").Accepted).To(ConsistOf(HaveField("Reason", "the Secret is always there first")))
	})
})
