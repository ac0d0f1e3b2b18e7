package matrix_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var editing = operator.Run{Order: "Widget demo: .*"}

// upgradingFrom makes the previous version the operator with some rows. Of two flags the last counts.
func (t *trial) upgradingFrom(rows string, i invocation) invocation {
	i.previous = filepath.Join(t.out, rows)
	t.Expect(os.WriteFile(i.previous, []byte("#!/bin/sh\nexec "+program+` "$@" --defects=`+rows), 0o700)).To(Succeed())
	return i
}

// dayTwo explores the minimal samples for just what shows the defects.
func (t *trial) dayTwo(defects ...operator.Defect) invocation {
	i := invocation{minimal: true}
	for _, defect := range defects {
		if i.runs = append(i.runs, defect.Run); defect.OfPrevious {
			i = t.upgradingFrom(defect.Name, i)
		} else {
			i.defects += defect.Name + ","
		}
	}
	return i
}

func findingFor(defect operator.Defect) types.GomegaMatcher {
	return And(HaveField("Class", result.Class(defect.Class)), HaveField("Title", MatchRegexp("^"+defect.Trigger+": ")), saying(defect.Says))
}

func isEdit(defect operator.Defect) bool { return defect.Run == editing }

var _ = Describe("From a sample with only its required fields,", Label("soak", "day-two"), func() {
	itAhead("one search tells all faulty edits apart, each with a replay of that edit alone", func(t *trial) {
		defects := slices.DeleteFunc(slices.Clone(operator.DayTwoDefects), func(d operator.Defect) bool { return !isEdit(d) })
		for name, trigger := range map[string]string{"tier-in-selector": `spec\.tier changed`, "missing-backend-is-final": `spec\.backendName changed`} {
			defect := defectNamed(name)
			defect.Trigger, defect.Run = trigger, editing
			defects = append(defects, defect)
		}
		var wanted []any
		for _, defect := range defects {
			wanted = append(wanted, findingFor(defect))
		}
		report := t.explore(t.dayTwo(defects...))
		t.Expect(report.Findings).To(ConsistOf(wanted...))

		kept := report.Findings[slices.IndexFunc(report.Findings, func(f result.Finding) bool { return matches(defects[0].Trigger+".*", f.Title) })]
		replay := filepath.Join(t.latest(), kept.Replay)
		t.Expect(os.ReadFile(replay)).NotTo(MatchRegexp("x-(env|tolerations|message)|credentials-2"))
		t.Expect(t.runFile(replay, invocation{defects: defects[0].Name}).Findings).To(ConsistOf(And(findingFor(defects[0]), HaveField("ID", kept.ID))))
		t.Expect(t.runFile(replay, invocation{}).ExitStatus()).To(Equal(result.ExitPassed))
	})

	itAhead("what a live controller remembers of earlier creates keeps no field from being edited", func(t *trial) {
		report := t.explore(byDefault(invocation{minimal: true, defects: "name-remembered", runs: []operator.Run{editing}}))
		t.Expect(report.Edits).To(ContainElement(And(HaveField("Object", HavePrefix("Widget")), HaveField("Edited", BeNumerically(">", 10)), HaveField("Unfit", BeEmpty()))))
	})

	itAhead("a field that others carry along is found with no other bug to split them", func(t *trial) {
		defect := operator.DayTwoDefects[slices.IndexFunc(operator.DayTwoDefects, func(d operator.Defect) bool { return d.Name == "memory-not-compared" })]
		t.Expect(t.explore(t.dayTwo(defect)).Findings).To(ConsistOf(findingFor(defect)))
	})

	for _, defect := range slices.DeleteFunc(slices.Clone(operator.DayTwoDefects), isEdit) {
		itAhead("an exploration finds "+defect.Name, func(t *trial) {
			t.Expect(t.explore(t.dayTwo(defect)).Findings).To(ConsistOf(findingFor(defect)))
		}, inCI(defect.Name, "shared-account-deleted", "clears-finalizers", "annotations-overwritten", "former-selector")...)
	}

	itAhead("the correct form passes all those runs, and what is by design is a note", func(t *trial) {
		i := t.upgradingFrom("former-setting", invocation{minimal: true, defects: "tier-refused,labels-overwritten"})
		i.runs = append(i.runs, operator.Run{Order: "values of Secret .* changed", Fault: "upgrade after its first write"})
		for _, defect := range operator.DayTwoDefects {
			i.runs = append(i.runs, defect.Run)
		}
		report := t.expectPass(i)
		t.Expect(report.Edits).To(ConsistOf(And(HaveField("Object", "Widget/default/demo"), HaveField("Fields", 19), HaveField("Edited", 19))))
		t.Expect(report.Notes).To(ConsistOf(
			And(HaveField("Rule", "openly-refused"), saying("spec.tier changed")),
			And(HaveField("Rule", "exact-labels"), saying("label to Service")),
			And(HaveField("Rule", "no-effect"), saying("state: spec.volumeGiB\\."))))
	})

	itAhead("the previous version has its own CRDs and role, and a replay needs only its program", func(t *trial) {
		upgrade := operator.Run{Order: "everything before the start", Fault: "upgrade"}
		i := t.underRole(t.upgradingFrom("needs-namespaces,former-pod-label", invocation{minimal: true, runs: []operator.Run{upgrade}}))
		t.Expect(t.explore(i).Runs).To(ContainElement(And(HaveField("Outcome", result.Inconclusive), saying("the previous version never started"))))

		i.previousInstall = append(t.objects(config+"crds.yaml"), testobj.Objects(
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: operator}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}`)...)
		delete(object.Field[map[string]any](object.Items(i.previousInstall[0].Object, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties", "spec", "properties"), "env")
		report := t.explore(i)
		t.Expect(report.Findings).To(ConsistOf(HaveField("Class", result.Disruption)))
		t.Expect(t.runFile(filepath.Join(t.latest(), report.Findings[0].Replay), i).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
	}, "conformance")

	itAhead("a description excuses nothing, and gives a hint", func(t *trial) {
		t.Expect(t.explore(invocation{defects: "storage-read-once", runs: runsOf("storage-assumed")}).Findings).To(ConsistOf(And(
			aFinding(result.Wedged, "Widget changed", "storagePath"), HaveField("Hint", ContainSubstring("description of spec.storage")))))
	}, "conformance")

	itAhead("a change that a warning Event refuses is a note", func(t *trial) {
		report := t.expectPass(invocation{defects: "tier-warned-of", runs: runsOf("tier-in-selector")})
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "openly-refused")))
	}, "conformance")
})

var _ = Describe("With invented changes,", Label("soak", "day-two"), func() {
	inventedOnly := func(options *campaign.Options) {
		options.Bases = nil
		options.Only = func(run plan.Run) bool {
			return matches(editing.Order, run.Order) || slices.Contains([]string{plan.FamilyEdits, plan.FamilyRivals, plan.FamilyUpgrades}, run.CoverageFamily())
		}
	}

	itAhead("a kill between the writes of an edit shows a restart that is lost", func(t *trial) {
		report := t.explore(invocation{minimal: true, defects: "restart-after-update", runs: []operator.Run{editing, {Order: editing.Order, Fault: "kill after .*demo-config"}}})
		t.Expect(report.Findings).To(ConsistOf(aFinding(result.Wedged, "Kill after update of ConfigMap", "restartedAt")))
	})

	itAhead("the user's update and an invented one show a bug as one finding", func(t *trial) {
		i := showing("variables-merged")
		i.runs = append(i.runs, editing)
		t.Expect(t.explore(i).Findings).To(HaveLen(1))
	})

	for habits := range slices.Chunk(operator.Habits, 9) {
		i := byDefault(invocation{minimal: true, previous: program}, inventedOnly)
		for _, habit := range habits {
			i.habits += habit.Name + ","
		}
		itAhead("none of these habits raises an alarm: "+i.habits, func(t *trial) { t.expectPass(i) })
	}
})
