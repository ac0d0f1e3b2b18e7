package matrix_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

func withPods(spec *scenario.Spec) { spec.Workloads = scenario.WorkloadsReal }

// behindPods explores just what shows a defect of the stateful mode.
func behindPods(defect operator.Defect) invocation {
	return invocation{defects: defect.Name, runs: []operator.Run{defect.Run}, stateful: true, shape: withPods}
}

var _ = Describe("Behind Pods,", Label("soak", "pods"), func() {
	for _, defect := range operator.PodDefects {
		itAhead("an exploration finds "+defect.Name, func(t *trial) {
			report := t.explore(behindPods(defect))
			t.Expect(report.Findings).To(ContainElement(And(
				HaveField("Class", result.Class(defect.Class)), HaveField("Triggers", ContainElement(MatchRegexp("^"+defect.Trigger+"$"))), saying(defect.Says))))
			t.Expect(report.Findings).To(HaveLen(1))
		}, inCI(defect.Name, "failover-restarts-all", operator.PodDefects[len(operator.PodDefects)-1].Name)...)
	}

	itAhead("the correct form passes all those runs, with real workloads chosen for it", func(t *trial) {
		i := invocation{defects: "stateful", stateful: true, shape: func(spec *scenario.Spec) { spec.Workloads = "" }}
		for _, defect := range operator.PodDefects {
			i.runs = append(i.runs, defect.Run)
		}
		i.runs = append(i.runs, operator.Run{Order: "everything before the start", Fault: ".*role=leader (evicted|restarted in place|Pending for a while)"})
		report := t.expectPass(i)
		t.Expect(report.DefaultCommands).To(ConsistOf("store join 198.18.*"))
		t.Expect(report.Reference.Inputs).To(ContainElement(HaveField("Conditions", "Ready/Available")))
	})

	itAhead("the replay of a Pod's fault fails the defect and passes its fix", func(t *trial) {
		found := t.explore(behindPods(operator.PodDefects[1]))
		t.Expect(found.Findings).To(HaveLen(1))
		replay := filepath.Join(t.latest(), found.Findings[0].Replay)
		t.Expect(t.runFile(replay, invocation{defects: operator.PodDefects[1].Name}).Findings).To(ConsistOf(saying("former IP")))
		t.Expect(t.runFile(replay, invocation{defects: "stateful"}).ExitStatus()).To(Equal(result.ExitPassed))
	}, "conformance")

	itAhead("a kind that wakes nothing is one finding, and no Pod is blamed", func(t *trial) {
		report := t.explore(invocation{defects: "stateful,no-secret-watch", stateful: true, shape: withPods, runs: []operator.Run{
			{Order: "Secret credentials late|values of Secret .*"}, {Order: "the given order|Widget .* late", Fault: "held watch of Secret.*"},
		}})
		t.Expect(report.Findings).To(ConsistOf(And(aFinding(result.LostTrigger, "Secret created late"), notSaying("Pod .* became ready"))))
	})

	itAhead("a bug has the ID that it has with the stand-in", func(t *trial) {
		i := showing("variables-merged")
		marked := t.explore(i)
		t.Expect(marked.Findings).To(HaveLen(1))
		i.shape = withPods
		t.Expect(t.explore(i).Findings).To(ConsistOf(HaveField("ID", marked.Findings[0].ID)))
	})
})

var _ = Describe("With Pods,", Label("soak", "pods"), func() {
	itAhead("the correct stateful form passes a whole exploration", func(t *trial) {
		t.expectPass(byDefault(invocation{defects: "stateful", stateful: true, shape: withPods}, func(options *campaign.Options) { options.Only, options.Bases = nil, nil }))
	})

	for habits := range slices.Chunk(operator.Habits, 9) {
		i := invocation{shape: withPods, runs: runsOf("variables-merged,config-deletion-ignored,no-owner")}
		for _, habit := range habits {
			i.habits += habit.Name + ","
		}
		i = byDefault(i, func(options *campaign.Options) {
			only := options.Only
			options.Only = func(run plan.Run) bool { return only(run) || run.Family == plan.FamilyPods }
		})
		itAhead("these habits raise no alarm: "+i.habits, func(t *trial) { t.expectPass(i) })
	}
})
