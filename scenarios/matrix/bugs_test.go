package matrix_test

import (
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

// within gives a slow loop the time to show.
func within(deadline time.Duration) func(*campaign.Options) {
	return func(options *campaign.Options) { options.Within, options.Horizon = deadline, deadline }
}

var _ = Describe("No bug passes:", Label("conformance", "verdicts"), func() {
	itAhead("a slow loop of status writes over eight objects is a hot loop", func(t *trial) {
		report := t.explore(invocation{defects: "status-wakes-it", manifests: "eight-widgets.yaml", adjust: within(10 * time.Second)})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.HotLoop, "Its own writes", "lastSync")))
	})

	itAhead("five writes a second over six objects are a hot loop", func(t *trial) {
		report := t.explore(invocation{defects: "mirrors-rewritten", manifests: "mirrors.yaml"})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.HotLoop, "Its own writes", "ConfigMap")))
	})

	itAhead("a loop is no timer for the applies that change nothing beside it", func(t *trial) {
		i := showing("mirrors-rewritten")
		i.habits = "server-side-apply,heartbeat"
		t.Expect(t.explore(i).Findings).To(ConsistOf(aFinding(result.HotLoop, "Its own writes", "ConfigMap")))
	})

	itAhead("a slow loop is found on the object that a heartbeat writes", func(t *trial) {
		i := showing("status-wakes-it")
		i.habits = "heartbeat"
		t.Expect(t.explore(i).Findings).To(ConsistOf(aFinding(result.HotLoop, "Its own writes", "lastSync")))
	})

	itAhead("a restart stamp that a kill loses is wedged", func(t *trial) {
		t.Expect(t.explore(showing("restart-after-update")).Findings).To(ConsistOf(aFinding(result.Wedged, "Kill after update of ConfigMap", "restartedAt")))
	})

	itAhead("a stale number that looks like a Unix time is wedged", func(t *trial) {
		t.Expect(t.explore(showing("memory-set-once")).Findings).To(ConsistOf(aFinding(result.Wedged, "Widget changed", "memoryBytes")))
	})

	itAhead("an ignore whose labels match nothing ignores nothing", func(t *trial) {
		i := invocation{defects: "stays-pending"}
		plain := t.run("secret-late-compared.yaml", i)
		t.Expect(plain.Findings).To(HaveLen(1))
		i.compare.Ignore = []scenario.Ignore{{Object: &scenario.Ref{Labels: map[string]string{"nothing": "has-this"}}}}
		t.Expect(t.run("secret-late-compared.yaml", i).Findings).To(ConsistOf(HaveField("ID", plain.Findings[0].ID)))
	})

	itAhead("accepting one bug leaves another of the same run failing", func(t *trial) {
		alone := t.explore(showing("memory-set-once"))
		t.Expect(alone.Findings).To(HaveLen(1))
		i := showing("memory-set-once,variables-merged")
		i.adjust = func(options *campaign.Options) { options.Accept = map[string]string{alone.Findings[0].ID: "Known."} }
		both := t.explore(i)
		t.Expect(both.Accepted).To(ConsistOf(HaveField("ID", alone.Findings[0].ID)))
		t.Expect(both.Findings).To(ConsistOf(And(saying("env|TRACING"), notSaying(`data\.memoryBytes`))))
	})

	itAhead("a create that is always refused is inconclusive, in the server's words", func(t *trial) {
		report := t.explore(invocation{defects: "invalid-stateful-set"})
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.Reference).NotTo(BeNil())
		t.Expect(report.Reference.Refused).To(ContainElement(And(ContainSubstring("StatefulSet"), ContainSubstring("does not match template"))))
		t.Expect(report.Reference.Inputs).To(ContainElement(HaveField("Conditions", ContainSubstring("ReconcileSuccess"))))
		t.Expect(report.Runs).To(ContainElement(And(HaveField("Outcome", result.Inconclusive), saying("does not match template"))))
	})

	itAhead("a ClusterRole that a namespaced object owns is left behind", func(t *trial) {
		t.Expect(t.explore(showing("owned-cluster-role")).Findings).To(ConsistOf(aFinding(result.Wedged, "Widget deleted", "ClusterRole")))
	})

	itAhead("a panic on SIGTERM is a crash", func(t *trial) {
		t.Expect(t.explore(showing("panic-on-stop")).Findings).To(ConsistOf(aFinding(result.Crash, "Stop", "closed channel")))
		recovered := invocation{defects: "recovered-panic-on-stop", runs: runsOf("panic-on-stop")}
		t.Expect(t.explore(recovered).Findings).To(ConsistOf(aFinding(result.Crash, "Stop", "recovered from a panic")))
	})

	itAhead("a value that is one of two words is no noise", func(t *trial) {
		// Enough runs that the baselines cannot take every losing draw.
		report := t.explore(invocation{
			defects: "racy-mode", args: []string{"--draws", filepath.Join(t.out, "draws")}, runs: []operator.Run{{Order: "created in the order .*|.* late"}},
		})
		t.Expect(findingsAndNotes(report)).To(ContainElement(saying("mode", "degraded", "standard")))
	})

	itAhead("a write that is refused again and again is quoted", func(t *trial) {
		report := t.run("dying-secret.yaml", invocation{defects: "protects-secret"})
		t.Expect(findingsAndNotes(report)).To(ContainElement(saying("no new finalizers can be added")))
	})

	for _, defect := range []string{"edit-breaks-it", "edit-breaks-it-silently"} {
		itAhead("an edit that fails every later reconcile is a finding: "+defect, func(t *trial) {
			report := t.explore(invocation{defects: defect, runs: runsOf("edit-breaks-it")})
			t.Expect(report.Findings).To(ConsistOf(aFinding(result.Wedged, "Its ConfigMap edited")))
		})
	}

	itAhead("a race at start-up is a finding, even if the condition is declared final", func(t *trial) {
		report := t.explore(invocation{
			defects: "missing-backend-is-final,racy-start", args: []string{"--draws", filepath.Join(t.out, "draws")},
			compare: backendIsFinal, runs: slices.Concat(runsOf("decides-too-early"), []operator.Run{{Order: `.* updated \([23]\)`}}),
		})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.Wedged, "Everything there at the start", "BackendNotFound")))
	})

	for _, file := range []string{"child-patched.yaml", "child-deleted.yaml"} {
		itAhead("a step on an object that only another order created is a finding: "+file, func(t *trial) {
			report := t.run(file, invocation{defects: "no-secret-watch"})
			t.Expect(report.Findings).To(ConsistOf(saying("Secret")))
			t.Expect(report.Summary).To(And(HaveField("Passed", 1), HaveField("Failed", 1)))
		})
	}
})
