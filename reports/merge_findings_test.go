package reports_test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// found is a finding with one run, one trigger and a replay file, all named after it.
func found(id string, steps int, kin ...string) result.Finding {
	return result.Finding{
		ID: id, Kin: kin, Steps: make([]string, steps), Triggers: []string{"by " + id}, Runs: []string{"of " + id},
		Recurred: 1, Attempts: 1, Replay: id + ".yaml", ReplayFile: []byte(id),
	}
}

// shardsWith returns a shard for each list of findings, with a failed run for each finding.
func shardsWith(findings ...[]result.Finding) (parts []*result.Report) {
	for i, list := range findings {
		part := shard(i, len(findings))
		part.Findings = list
		for _, f := range list {
			part.Runs = append(part.Runs, result.Run{ID: f.Runs[0], Outcome: result.Failed, Finding: f.ID})
		}
		parts = append(parts, part)
	}
	return parts
}

func wholeOf(parts []*result.Report) *result.Report {
	GinkgoHelper()
	whole, err := reports.Merge(parts)
	Expect(err).NotTo(HaveOccurred())
	return whole
}

func idsOf(findings []result.Finding) (ids []string) {
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return ids
}

var _ = Describe("One cause that shards found under several IDs", func() {
	type list = []result.Finding

	It("is one finding, which all their runs name", func() {
		parts := shardsWith(list{found("kill-1a", 3, "*-1a"), found("kill-2b", 1, "*-2b")}, list{found("late-1a", 2, "*-1a")})
		parts[0].Runs[1].Findings = []string{"kill-2b", "kill-1a"}
		for i, part := range parts {
			dir := GinkgoT().TempDir()
			Expect(reports.Write(dir, part)).To(Succeed())
			Expect(reports.Read(dir)).To(HaveField("Findings", parts[i].Findings))
		}
		whole := wholeOf(parts)
		Expect(whole.Findings).To(ConsistOf(HaveField("ID", "kill-2b"), And(
			HaveField("ID", "late-1a"), HaveField("ReplayFile", []byte("late-1a")), HaveField("Attempts", 2),
			HaveField("Triggers", []string{"by late-1a", "by kill-1a"}), HaveField("Runs", []string{"of late-1a", "of kill-1a"}))))
		Expect(whole.Runs).To(HaveExactElements(
			HaveField("Finding", "late-1a"), HaveField("Findings", []string{"kill-2b", "late-1a"}), HaveField("Finding", "late-1a")))
		Expect(parts[0].Runs[1].Findings).To(Equal([]string{"kill-2b", "kill-1a"}))
	})

	DescribeTable("keeps", func(want []string, findings ...list) {
		Expect(idsOf(wholeOf(shardsWith(findings...)).Findings)).To(ConsistOf(want))
	},
		Entry("the ID that covers the others, however long its replay", []string{"late"},
			list{found("edit", 1, "late"), found("drop", 1, "late")}, list{found("late", 9)}),
		Entry("an ID that is covered only at second hand", []string{"a", "c"},
			list{found("a", 1)}, list{found("b", 2, "a")}, list{found("c", 3, "b")}),
		Entry("two that one shard told apart", []string{"a", "b"}, list{found("a", 1, "*"), found("b", 1, "*")}, list{found("a", 1, "*")}),
		Entry("those with no kin, or with a pattern that is none", []string{"a", "b"}, list{found("a", 1)}, list{found("b", 1, "[")}),
	)

	It("still fails if another shard only noted or accepted it", func() {
		parts := shardsWith(list{found("sure", 9, "*")}, nil, nil)
		parts[1].Notes, parts[2].Accepted = list{found("noted", 1, "*")}, list{found("accepted", 1, "*")}
		Expect(wholeOf(parts)).To(And(
			HaveField("Findings", ConsistOf(HaveField("ID", "sure"))), HaveField("Notes", BeEmpty()), HaveField("Accepted", BeEmpty())))
	})

	It("loses no run, and files each under its own ID or one that covers it", func() {
		random := rand.New(rand.NewPCG(3, 4))
		for range 300 {
			findings, kin := make([]list, 1+random.IntN(4)), map[string][]string{}
			for i := range random.IntN(10) {
				f := found(fmt.Sprintf("%d-%d", i, random.IntN(4)), random.IntN(4), fmt.Sprintf("*-%d", random.IntN(4)), fmt.Sprintf("%d-*", i))
				at := random.IntN(len(findings))
				findings[at], kin[f.Runs[0]] = append(findings[at], f), f.Kin
			}
			whole, listed := wholeOf(shardsWith(findings...)), 0
			for _, f := range whole.Findings {
				listed += len(f.Runs)
			}
			Expect(listed).To(Equal(len(kin)))
			for _, run := range whole.Runs {
				Expect(whole.Findings).To(ContainElement(And(HaveField("ID", run.Finding), HaveField("Runs", ContainElement(run.ID)))))
				Expect(slices.ContainsFunc(kin[run.ID], func(pattern string) bool {
					matches, err := path.Match(pattern, run.Finding)
					return matches && err == nil
				})).To(BeTrue(), "%s is filed under %s", run.ID, run.Finding)
			}
		}
	})
})
