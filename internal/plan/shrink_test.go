package plan_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("Shrinking a written test", func() {
	applying := func(name string) string { return "{apply: " + configMap(name, "x") + "}" }
	const expectCopy = "{expect: [{object: {kind: ConfigMap, name: copy}}]}"
	written := func(spec string) plan.Run {
		runs, _ := plan.Orders(testobj.Scenario(spec), 1)
		return runs[0]
	}
	applies := func(run plan.Run, name string) bool {
		return slices.Contains(plan.DescribeSpec(run.Spec), "apply ConfigMap "+name)
	}

	It("drops its asserts, and then all that a failure under a fault does not need", func() {
		base := written("\n given: " + configMap("setup", "x") + "\n steps: [" + applying("a") + "," + expectCopy + "," + applying("b") + "," + applying("c") + "]" +
			"\n expect: [{object: {kind: ConfigMap, name: copy}}]")
		simplest := plan.ShrinkTest(new(plan.Sweeper).Sweep(plan.Base{Run: base}, scenario.SweepDown)[1], func(candidate plan.Run) bool {
			expectValid(candidate)
			return applies(candidate, "b") && slices.Contains(plan.DescribeSpec(candidate.Spec), "stop")
		})
		Expect(plan.DescribeSpec(simplest.Spec)).To(HaveExactElements("stop", "apply ConfigMap b", "start"))
		Expect(plan.DescribeSpec(simplest.BaselineSpec())).To(HaveExactElements("apply ConfigMap b"))
		Expect(simplest.Spec.Given).To(Equal(base.Spec.Given))
	})

	DescribeTable("keeps what leads up to", func(check string) {
		run := written("\n steps: [" + applying("a") + "," + applying("b") + "," + check + "," + applying("c") + "," + expectCopy + "]")
		line := plan.DescribeSpec(run.Spec)[2]
		simplest := plan.ShrinkTest(run, func(candidate plan.Run) bool { return slices.Contains(plan.DescribeSpec(candidate.Spec), line) })
		Expect(plan.DescribeSpec(simplest.Spec)).To(HaveExactElements(line))
		Expect(simplest.Spec.Given).To(HaveLen(2), "without them it would fail on any controller")
	},
		Entry("the assert that fails", "{expect: [{object: {kind: Secret, name: made}}]}"),
		Entry("the command that fails", "{exec: {command: [check]}}"),
	)

	It("drops from the written order the objects that it drops from another", func() {
		steps := applying("a") + "," + applying("b") + "," + applying("c")
		runs := plan.Reorders(testobj.Scenario("\n steps: [{anyOrder: ["+steps+"]}]\n baseline: {steps: ["+steps+"]}"), 1)
		simplest := plan.ShrinkTest(runs[len(runs)-1], func(candidate plan.Run) bool {
			hasC := applies(candidate, "c") || slices.ContainsFunc(candidate.Spec.Given, func(obj scenario.Object) bool { return obj.GetName() == "c" })
			return hasC && applies(candidate, "a")
		})
		Expect(plan.DescribeSpec(simplest.Spec)).To(HaveExactElements("apply ConfigMap a"))
		Expect(plan.DescribeSpec(simplest.BaselineSpec())).To(HaveExactElements("apply ConfigMap a", "apply ConfigMap c"))
	})
})

var _ = It("Shrinking an update keeps only the fields that the failure needs", func() {
	app := func(spec string) string {
		return `{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`
	}
	e, err := plan.NewExploration(scenario.Spec{}, testobj.Objects(app("size: 1, tls: {port: 1}")), testobj.Objects(app("size: 2, env: {A: b, C: d}")), 1)
	Expect(err).NotTo(HaveOccurred())
	takenBack := e.Variants(plan.Base{Run: e.Changes(&trace.Recording{})[0]})[0]
	simplest := e.Shrink(takenBack, func(candidate plan.Run) bool {
		return slices.ContainsFunc(plan.DescribeSpec(candidate.Spec), func(line string) bool { return strings.Contains(line, "spec.env.C") })
	})
	Expect(plan.DescribeSpec(simplest.Spec)).To(ConsistOf("update App a: spec.env.C"))
	Expect(simplest.Spec.Given[0].Object).To(Equal(testobj.Parse(app("size: 1, tls: {port: 1}, env: {C: d}")).Object))
})
