package matrix_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

var backendIsFinal = scenario.Compare{Final: []scenario.KindCondition{{Kind: "Widget", Type: "Ready", Status: "False", Reason: "BackendNotFound"}}}

var _ = Describe("No alarm is raised by", Label("conformance", "verdicts"), func() {
	itAhead("a stock back-off that grew during a wait under a fault", func(t *trial) {
		t.Expect(t.run("long-outage.yaml", invocation{defects: "stock-back-off"}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("a restart stamp that is written with its record, though a fresh create has none", func(t *trial) {
		killed := defectNamed("restart-after-update").Run
		t.expectPass(invocation{habits: "restart-stamp", runs: []operator.Run{killed, {Order: killed.Order}}})
	})

	itAhead("Unix times that come from a clock", func(t *trial) {
		t.Expect(t.expectPass(invocation{habits: "unix-times", runs: runsOf("memory-set-once")}).Notes).To(BeEmpty())
	})

	itAhead("a heartbeat on a timer, over eight objects", func(t *trial) {
		t.expectPass(invocation{habits: "heartbeat", manifests: "eight-widgets.yaml"})
	})

	itAhead("a field that only a heartbeat's events keep changing", func(t *trial) {
		t.expectPass(invocation{habits: "heartbeat", defects: "sync-after-heartbeat", runs: runsOf("status-wakes-it")})
	})

	itAhead("a timer that stamps six objects in one reconcile", func(t *trial) {
		t.expectPass(invocation{defects: "mirrors-on-a-timer", manifests: "mirrors.yaml"})
	})

	itAhead("a ClusterRole that a finalizer deletes", func(t *trial) {
		t.expectPass(invocation{habits: "finalizer", runs: runsOf("owned-cluster-role")})
	})

	itAhead("a condition that is declared final", func(t *trial) {
		i := showing("missing-backend-is-final")
		i.compare = backendIsFinal
		t.expectPass(i)
	})

	itAhead("a UID in the key of an annotation", func(t *trial) {
		report := t.expectPass(invocation{habits: "uid-in-key", runs: []operator.Run{{Order: "Widget demo (late|created again)"}}})
		t.Expect(report.Notes).To(BeEmpty())
	})

	itAhead("a panic at start-up on an injected error", func(t *trial) {
		t.expectPass(invocation{habits: "panic-on-failed-list", runs: []operator.Run{{Order: "the given order", Fault: "500 on list of Widget.*"}}})
	})
})
