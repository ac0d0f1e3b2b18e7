package reports_test

import (
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

func shard(index, count int) *result.Report {
	return &result.Report{Mode: "explore", Seed: 7, Shard: result.Shard{Index: index, Count: count}}
}

var _ = Describe("Merge", func() {
	It("gives back the whole, however the runs were split and the parts ordered", func() {
		random := rand.New(rand.NewPCG(1, 2))
		whole := sample()
		for count := 1; count <= 30; count++ {
			var parts []*result.Report
			for _, index := range random.Perm(count) {
				parts = append(parts, shard(index, count))
			}
			for _, run := range whole.Runs {
				part := parts[random.IntN(count)]
				part.Runs = append(part.Runs, run)
			}
			parts[random.IntN(count)].LeftOut = whole.LeftOut
			merged, err := reports.Merge(parts)
			Expect(err).NotTo(HaveOccurred())
			Expect(merged.Runs).To(ConsistOf(whole.Runs))
			Expect(merged.Summary).To(Equal(whole.Summary))
			Expect(merged.Shard).To(BeZero())
		}
	})

	It("makes one finding of those with one ID, with the shortest replay", func() {
		a, b := shard(0, 2), shard(1, 2)
		a.Findings = []result.Finding{
			{ID: "rare", Recurred: 1, Attempts: 3},
			{ID: "x", Steps: []string{"1", "2"}, Runs: []string{"a"}, Recurred: 2, Attempts: 3, ReplayFile: []byte("long")},
		}
		a.Notes = []result.Finding{{ID: "y", Reason: "in doubt", Runs: []string{"c"}}}
		b.Findings = []result.Finding{
			{ID: "x", Message: "Seen in 1 run. Its last output: bye", Steps: []string{"1"}, Runs: []string{"b"}, Recurred: 3, Attempts: 3, ReplayFile: []byte("short")},
			{ID: "y", Steps: []string{"1"}, Runs: []string{"d"}, Recurred: 3, Attempts: 3},
		}
		merged, err := reports.Merge([]*result.Report{b, a})
		Expect(err).NotTo(HaveOccurred())
		Expect(merged.Notes).To(BeEmpty())
		Expect(merged.Findings[1].Message).To(Equal("Seen in 1 run. Those counts are one shard's; all shards together saw it in 2 runs. Its last output: bye"))
		for i := range merged.Findings {
			merged.Findings[i].Message = ""
		}
		Expect(merged.Findings).To(Equal([]result.Finding{
			{ID: "y", Steps: []string{"1"}, Runs: []string{"d", "c"}, Recurred: 3, Attempts: 3},
			{ID: "x", Steps: []string{"1"}, Runs: []string{"b", "a"}, Recurred: 5, Attempts: 6, ReplayFile: []byte("short")},
			{ID: "rare", Recurred: 1, Attempts: 3},
		}))
		Expect(a.Findings[1].Runs).To(Equal([]string{"a"}))
	})

	It("spans the shards' time, and keeps the worst of what they share", func() {
		a, b := shard(0, 2), shard(1, 2)
		b.StartedAt, b.Seconds, b.Interrupted = time.Unix(100, 0), 10, true
		a.StartedAt, a.Seconds = time.Unix(105, 0), 20
		a.Warnings, b.Warnings = []string{"w"}, []string{"w"}
		a.Runs, b.Runs = []result.Run{{ID: "1", Outcome: result.Passed}}, []result.Run{{ID: "1", Outcome: result.Failed}}
		Expect(reports.Merge([]*result.Report{a, b})).To(And(
			HaveField("StartedAt", b.StartedAt), HaveField("Seconds", 25.0), HaveField("Interrupted", true),
			HaveField("Warnings", []string{"w"}), HaveField("Summary", result.Summary{Runs: 1, Failed: 1})))
	})

	DescribeTable("refuses parts that are not one plan", func(message string, parts ...*result.Report) {
		Expect(reports.Merge(parts)).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "no reports"),
		Entry(nil, "missing 2 shards: 1/4, 3/4", shard(0, 4), shard(2, 4)),
		Entry(nil, "and 999999989 more", shard(0, 1e9)),
		Entry(nil, "shard 0/2 is given twice", shard(0, 2), shard(0, 2)),
		Entry(nil, "given twice", shard(0, 0), shard(0, 0)),
		Entry(nil, "out of range", shard(0, 2), shard(2, 2)),
		Entry(nil, "shard counts", shard(0, 2), shard(1, 3)),
		Entry(nil, "seeds", shard(0, 2), &result.Report{Mode: "explore"}),
		Entry(nil, "plans", shard(0, 2), &result.Report{Mode: "explore", Seed: 7, Shard: result.Shard{Index: 1, Count: 2}, Plan: "other"}),
		Entry(nil, "modes", shard(0, 2), &result.Report{Mode: "run"}),
	)
})
