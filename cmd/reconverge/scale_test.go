package main

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// fillers returns steps that each apply a ConfigMap of their own.
func fillers(n int) string {
	var steps strings.Builder
	for i := range n {
		fmt.Fprintf(&steps, "{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: filler-%d}}}, ", i)
	}
	return steps.String()
}

var _ = Describe("A large scenario", func() {
	fifty := "\n within: 3s\n steps: [{anyOrder: [" + fillers(48) + "{apply: " + value + "}, {apply: " + source + "}]}]"

	It("with anyOrder of 50 is sampled, and says so", func() {
		output := reconverge(result.ExitInconclusive, "run", testobj.ScenarioFile(fifty), "--budget=1ns", "--", "true")
		Expect(output).To(ContainSubstring("3.04140932e+64 orders; a sample of 120"))
		Expect(report("reconverge-out").Summary).To(Equal(result.Summary{LeftOut: 120}))
	})

	It("with anyOrder of 50 passes in a shard of its sample", Label("soak"), func() {
		reconverge(result.ExitPassed, "run", testobj.ScenarioFile(fifty), "--shard=1/60", "--jobs=2", "--", quirk, "plain")
		Expect(report("reconverge-out").Summary).To(Equal(result.Summary{Runs: 2, Passed: 2}))
	})

	DescribeTable("of 100 objects in as many steps", Label("soak"), func(habit string, status int, message string) {
		file := testobj.ScenarioFile(`
 within: 3s
 steps: [{apply: ` + source + `}, ` + fillers(98) + `{apply: ` + value + `}]
 expect: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]`)
		Expect(reconverge(status, "run", file, "--jobs=2", "--horizon=1s", "--", quirk, habit)).To(ContainSubstring(message))
	},
		Entry("passes on a correct controller", "plain", result.ExitPassed, "1 passed"),
		Entry("names the step that woke nothing", "blind", result.ExitFindings, "step 100"),
	)
})
