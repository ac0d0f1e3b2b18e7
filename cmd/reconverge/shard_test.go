package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// planned returns the IDs of a report's runs, judged or left out.
func planned(dirs ...string) (ids []string) {
	GinkgoHelper()
	for _, dir := range dirs {
		read := report(dir)
		for _, run := range slices.Concat(read.Runs, read.LeftOut) {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

var _ = Describe("Shards", func() {
	It("merge into a report with the finding and its replay file, unless one is missing", func() {
		file := testobj.ScenarioFile(bothOrders)
		subject := []string{"--jobs=2", "--horizon=1s", "--", quirk, "blind", "127.0.0.1:{port}"}
		reconverge(result.ExitPassed, append([]string{"run", file, "--shard=0/2", "--out=a"}, subject...)...)
		reconverge(result.ExitFindings, append([]string{"run", file, "--shard=1/2", "--out=b"}, subject...)...)
		Expect(reconverge(result.ExitBadInput, "report", "merge", "a")).To(ContainSubstring("missing 1 shard: 1/2"))
		Expect(reconverge(result.ExitFindings, "report", "merge", "a", "b", "--out=all")).To(ContainSubstring("lost-trigger"))

		merged := report("all")
		Expect(merged.Summary).To(Equal(result.Summary{Runs: 2, Passed: 1, Failed: 1}))
		for _, name := range []string{"junit.xml", "report.html", merged.Findings[0].Replay} {
			Expect(filepath.Join(work, "all", name)).To(BeARegularFile())
		}
	})

	It("of a sample have no overlap and no gap, and do not merge with those of other inputs", func() {
		// With no budget, the runs are listed and none is made.
		list := func(items int, out string, flags ...string) {
			file := testobj.ScenarioFile("\n steps: [{anyOrder: [" + fillers(items) + "]}]")
			reconverge(result.ExitInconclusive, slices.Concat([]string{"run", file, "--budget=1ns", "--out", out}, flags, []string{"--", "true"})...)
		}
		list(9, "whole")
		for index, out := range []string{"a", "b", "c"} {
			list(9, out, fmt.Sprintf("--shard=%d/3", index))
		}
		Expect(planned("a", "b", "c")).To(And(HaveLen(120), ConsistOf(planned("whole"))))
		reconverge(result.ExitInconclusive, "report", "merge", "a", "b", "c")
		list(8, "c", "--shard=2/3")
		Expect(reconverge(result.ExitBadInput, "report", "merge", "a", "b", "c")).To(ContainSubstring("different plans"))
	})

	It("of an exploration make the runs and findings of the whole, and keep its Secrets", Label("soak"), func() {
		manifests := testobj.File("manifests.yaml", value+"\n---\n"+source)
		explore := func(out string, flags ...string) {
			args := []string{"explore", "--manifests", manifests, "--jobs=3", "--within=2s", "--horizon=1s", "--out", out}
			session := start(slices.Concat(args, flags, []string{"--", quirk, "blabs"})...).Wait()
			Expect(session.ExitCode()).To(Equal(result.ExitFindings))
			expectSecretsKept(string(session.Out.Contents())+string(session.Err.Contents()), out)
		}
		explore("whole")
		explore("a", "--shard=0/2")
		explore("b", "--shard=1/2")
		AddReportEntry("runs", fmt.Sprint(len(planned("a")), " + ", len(planned("b")), " of ", len(planned("whole"))))
		Expect(planned("a")).NotTo(ContainElement(BeElementOf(planned("b"))))
		Expect(planned("a", "b")).To(ConsistOf(planned("whole")))

		findings := func(dirs ...string) (ids []string) {
			for _, dir := range dirs {
				for _, finding := range report(dir).Findings {
					ids = append(ids, finding.ID)
				}
			}
			return ids
		}
		reconverge(result.ExitFindings, "report", "merge", "a", "b", "--out=all")
		Expect(findings("all")).To(ConsistOf(findings("whole")))
		Expect(len(findings("all"))).To(BeNumerically("<", len(findings("a", "b"))), "a finding of both shards becomes one")
	})
})

var _ = It("A minimum coverage comes from the flag or else the file, and holds for merged shards", func() {
	config := "apiVersion: reconverge.dev/v1alpha1\nkind: Config\nminCoverage: 80\n"
	Expect(os.WriteFile(filepath.Join(work, "reconverge.yaml"), []byte(config), 0o600)).To(Succeed())
	file := testobj.ScenarioFile(bothOrders)
	reconverge(result.ExitPassed, "run", file, "--jobs=1", "--shard=0/2", "--out=a", "--", quirk, "plain")
	reconverge(result.ExitInconclusive, "run", file, "--budget=1ns", "--shard=1/2", "--out=b", "--min-coverage=60%", "--", quirk, "plain")
	Expect([]float64{report("a").MinCoverage, report("b").MinCoverage}).To(Equal([]float64{80, 60}))

	Expect(reconverge(result.ExitInconclusive, "report", "merge", "a", "b")).To(
		ContainSubstring("1 of 2 (50%) were made, and the minimum coverage for a pass is 80%"))
	Expect(reconverge(result.ExitPassed, "report", "merge", "a", "b", "--min-coverage=0")).To(ContainSubstring("50% of 2 planned runs made"))
})
