package main

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("--only with --shard", func() {
	shards := func(statuses [2]int, args ...string) {
		GinkgoHelper()
		for i, status := range statuses {
			flags := []string{args[0], fmt.Sprintf("--shard=%d/2", i), fmt.Sprint("--out=", i), "--jobs=2"}
			reconverge(status, append(append(flags, args[1:]...), "--", quirk, "plain")...)
		}
	}
	expectRefused := func() {
		GinkgoHelper()
		Expect(reconverge(result.ExitBadInput, "report", "merge", "0", "1", "--out=all")).
			To(ContainSubstring("matches no run"))
		for _, dir := range []string{"0", "1", "all"} {
			Expect(written(dir, "summary.md")).To(HavePrefix("## Reconverge: INCONCLUSIVE"))
			Expect(written(dir, "junit.xml")).To(ContainSubstring("<error"))
		}
	}

	It("is bad input in each shard and in the merge if it is mistyped, and no report is green", func() {
		shards([2]int{result.ExitBadInput, result.ExitBadInput},
			"run", testobj.ScenarioFile(bothOrders), "--only=test/ordre-1")
		expectRefused()
	})

	It("passes where only another shard has the run", func() {
		shards([2]int{result.ExitPassed, result.ExitPassed},
			"run", testobj.ScenarioFile(bothOrders), "--only=test/order-1")
		reconverge(result.ExitPassed, "report", "merge", "0", "1", "--out=all")
		Expect(report("all").Summary.Runs).To(Equal(1))
	})
})
