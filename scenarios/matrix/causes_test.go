package matrix_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("A finding is one true cause:", Label("conformance", "verdicts"), func() {
	itAhead("a retry that is recorded for after the horizon is slow", func(t *trial) {
		report := t.explore(invocation{defects: "recorded-retry", runs: runsOf("no-secret-watch")})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.Slow, "Secret created late")))
		t.Expect(report.Findings[0].Message + report.Findings[0].Hint).To(ContainSubstring("--within"))
	})

	itAhead("a late Secret and a deleted child Secret have different IDs", func(t *trial) {
		report := t.explore(showing("no-secret-watch,binding-deletion-ignored"))
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.LostTrigger, "Secret created late"), aFinding(result.LostTrigger, "Its Secret deleted")))
		t.Expect(report.Findings[0].ID).NotTo(Equal(report.Findings[1].ID))
	})

	itAhead("a Deployment that is forbidden and one that lost a restart have different IDs", func(t *trial) {
		forbidden, stale := t.run("no-right.yaml", invocation{}), t.explore(showing("restart-after-update"))
		t.Expect(forbidden.Findings).To(HaveLen(1))
		t.Expect(stale.Findings).To(ConsistOf(HaveField("ID", Not(Equal(forbidden.Findings[0].ID)))))
	})

	itAhead("a lost trigger that hides a second bug is two findings", func(t *trial) {
		t.Expect(t.explore(showing("no-secret-watch,stays-pending")).Findings).To(ConsistOf(
			aFinding(result.LostTrigger, "Secret created late", "SecretNotFound"),
			And(HaveField("Class", result.Wedged), saying("Pending")),
		))
	})

	itAhead("a stall that orders and faults lead into is one finding, with its triggers", func(t *trial) {
		report := t.explore(invocation{defects: "missing-backend-is-final", runs: []operator.Run{
			{Order: "Backend database (late|created again)"},
			{Order: "created in the order Secret credentials → Widget demo → Backend database"},
			{Order: "the given order", Fault: "held watch of Backend.*"},
		}})
		t.Expect(report.Findings).To(ConsistOf(And(
			HaveField("Class", result.Wedged), saying("BackendNotFound"),
			HaveField("Triggers", ContainElements("Backend created late", "Backend created again", "Stale watch of Backend")),
		)))
	})

	itAhead("a child that is only created is one finding, and each of its IDs accepts its own part", func(t *trial) {
		i := showing("snapshot-created-only")
		report := t.explore(i)
		t.Expect(report.Findings).To(ConsistOf(HaveField("Triggers", ConsistOf("Widget changed", "Secret changed", "Backend status changed"))))
		ids := report.Findings[0].IDs()
		t.Expect(report.Findings[0]).To(saying("data.image", "data.token", "data.backend"))
		i.adjust = func(options *campaign.Options) {
			options.Accept = map[string]string{ids[0]: "Known.", ids[1]: "Known."}
		}
		partly := t.explore(i)
		t.Expect(partly.Accepted).To(ConsistOf(HaveField("IDs()", ConsistOf(ids[:2]))))
		t.Expect(partly.Findings).To(ConsistOf(HaveField("IDs()", ConsistOf(ids[2]))))
	})

	itAhead("errors that are dropped for three kinds are one finding, and a watch that stays closed another", func(t *trial) {
		t.Expect(t.explore(showing("creates-swallowed,watch-not-reopened")).Findings).To(ConsistOf(
			HaveField("Triggers", ConsistOf("Error on create of ConfigMap", "Error on create of Secret", "Error on create of Service")),
			HaveField("Triggers", ConsistOf("Missed watch events of Service"))))
	})

	itAhead("a deleted and an edited child are two findings, and a fix for one passes its replay", func(t *trial) {
		report := t.explore(showing("config-deletion-ignored,config-edit-ignored"))
		deleted := aFinding(result.LostTrigger, "Its ConfigMap deleted")
		t.Expect(report.Findings).To(ConsistOf(deleted, aFinding(result.LostTrigger, "Its ConfigMap edited")))
		i := slices.IndexFunc(report.Findings, func(f result.Finding) bool { return slices.Contains(f.Triggers, "Its ConfigMap deleted") })
		replay := filepath.Join(t.latest(), report.Findings[i].Replay)
		t.Expect(t.runFile(replay, invocation{defects: "config-edit-ignored"}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("a scaled Deployment that stays so is a finding only if the controller puts it back beside another edit", func(t *trial) {
		scaled := []operator.Run{{Order: "its Deployment .* edited"}}
		report := t.explore(invocation{defects: "replicas-not-compared", runs: scaled})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.Wedged, "Its Deployment edited", "spec.replicas")))
		replay := filepath.Join(t.latest(), report.Findings[0].Replay)
		t.Expect(t.runFile(replay, invocation{defects: "replicas-not-compared"}).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
		t.Expect(t.runFile(replay, invocation{}).ExitStatus()).To(Equal(result.ExitPassed))
		t.Expect(t.expectPass(invocation{defects: "edits-left-alone", runs: scaled}).Notes).To(ConsistOf(HaveField("Rule", "edit-kept")))
	})

	itAhead("a refusal that the passing run lacks is blamed, and not one that it has too", func(t *trial) {
		i := showing("tier-in-selector")
		i.habits = "delete-absent-role"
		t.Expect(t.explore(i).Findings).To(ConsistOf(And(aFinding(result.Wedged, "Widget changed", "422", "immutable"), notSaying("404|Role"))))
	})

	itAhead("the user's step is blamed, and not a workload that became ready after it", func(t *trial) {
		report := t.run("backend-moves.yaml", invocation{defects: "backend-status-ignored", habits: "config-hash"})
		t.Expect(report.Findings).To(ConsistOf(And(
			aFinding(result.LostTrigger, "Backend status changed"), HaveField("Hint", Not(ContainSubstring("Deployment"))),
		)))
	})

	itAhead("giving up after five retries is not put down to an event handler", func(t *trial) {
		t.Expect(t.run("short-outage.yaml", invocation{defects: "gives-up"}).Findings).To(ConsistOf(And(
			aFinding(result.LostTrigger, "Error on create of Deployment"), HaveField("Hint", Not(MatchRegexp("handler|memory"))),
		)))
	})

	itAhead("a missing right is not put down to state in memory", func(t *trial) {
		t.Expect(t.run("no-right.yaml", invocation{}).Findings).To(ConsistOf(And(
			HaveField("Class", result.Forbidden), saying("create deployments"), HaveField("Hint", Not(MatchRegexp("handler|memory"))),
		)))
	})

	itAhead("panics with one message in two places are two findings", func(t *trial) {
		report := t.explore(showing("probe-assumed,storage-assumed"))
		panicked := aFinding(result.Crash, "Widget changed", "nil pointer")
		t.Expect(report.Findings).To(ConsistOf(panicked, panicked))
		t.Expect(report.Findings[0].ID).NotTo(Equal(report.Findings[1].ID))
	})
})
