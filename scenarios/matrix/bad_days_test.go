package matrix_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// onBadDays explores just the given runs, with real workloads and the default deadline.
func onBadDays(rows string, runs ...operator.Run) invocation {
	return byDefault(invocation{defects: rows, runs: runs, shape: func(spec *scenario.Spec) {
		withPods(spec)
		withCertificates(spec)
	}})
}

func withCertificates(spec *scenario.Spec) {
	crds, err := scenariofile.LoadObjects(config + "certificate-crd.yaml")
	Expect(err).NotTo(HaveOccurred())
	spec.CRDs = append(spec.CRDs, crds...)
}

var _ = Describe("On a bad day,", Label("soak", "bad-days"), func() {
	fixes := map[string]string{
		"failed-job-awaited": "migrates", "failed-job-counts": "migrates", "autoscaler-undone": "autoscaled", "address-ignored": "load-balanced",
		"standby-remembers": "elected", "token-volume-fought": "agent", "token-wiped": "token", "signature-ignored": "signed", "first-backup-assumed-done": "backs-up",
		"certificate-ignored": "certified", "failed-certificate-counts": "certified", "late-certificate-is-final": "certified", "going-certificate-is-final": "certified",
	}
	for _, defect := range operator.BadDayDefects {
		itAhead("an exploration finds "+defect.Name+", and its replay passes once that is fixed", func(t *trial) {
			report := t.explore(onBadDays(defect.Name, defect.Run))
			t.Expect(report.Findings).To(ConsistOf(findingFor(defect)))
			replay := filepath.Join(t.latest(), report.Findings[0].Replay)
			t.Expect(t.runFile(replay, onBadDays(defect.Name)).Findings).To(ConsistOf(HaveField("ID", report.Findings[0].ID)))
			t.Expect(t.runFile(replay, onBadDays(fixes[defect.Name])).ExitStatus()).To(Equal(result.ExitPassed))
		}, inCI(defect.Name, "conflict-swallowed", "failed-job-counts", "autoscaler-undone", "failed-certificate-counts", "standby-remembers")...)
	}

	itAhead("the correct form passes all those runs", func(t *trial) {
		runs := []operator.Run{{Order: "Widget demo (deleted|created again)", Fault: "in the foreground|while the watch of .* is stale"}}
		runs = append(runs, operator.Run{Order: "the given order", Fault: "leader lost halfway"})
		for _, defect := range operator.BadDayDefects {
			// The first two need a finalizer or a child that the correct form lacks. The base of the last would get another's fault.
			if !slices.Contains([]string{"finalizer-needs-child", "old-child-trusted", "standby-remembers"}, defect.Name) {
				runs = append(runs, defect.Run)
			}
		}
		report := t.expectPass(onBadDays("migrates,autoscaled,load-balanced,elected,agent,token,signed,certified", runs...))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "failed-job"), HaveField("Title", HaveSuffix("its Pod no longer is"))))
		t.Expect(report.Properties).To(ContainElement(And(HaveField("Property", result.HonestStatus), HaveField("Held", 4))))
		t.Expect(report.StandIns).To(ConsistOf("Certificate.certificates.example.com"))
	}, "conformance")

	itAhead("an owner that never waits for its workload is a note", func(t *trial) {
		report := t.expectPass(onBadDays("ready-at-once", operator.Run{Order: "the given order", Fault: ".* pull .*"}))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "early-ready")))
	})

	itAhead("an owner that does not notice later trouble is a note", func(t *trial) {
		report := t.expectPass(onBadDays("ready-for-good", operator.Run{Order: "everything before the start", Fault: ".* crash-looping .*"}))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "later-trouble")))
	})

	itAhead("a CronJob that keeps running raises no alarm", func(t *trial) {
		t.expectPass(onBadDays("backs-up", operator.Run{Order: "time passes|.* updated \\(2\\)|its CronJob .*|Widget demo (deleted|created again)"}))
	})

	for trait, refusal := range map[string]string{"account-forgotten": "serviceaccount .* not found", "over-quota": "failed quota"} {
		itAhead("an operator whose Pods the server refuses does not pass: "+trait, func(t *trial) {
			report := t.explore(onBadDays(trait))
			t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
			t.Expect(report.Runs).To(ConsistOf(HaveField("Message", MatchRegexp("gets no Pod.*"+refusal))))
		})
	}

	itAhead("a sample that waits for another project's resource is tried with a stand-in", func(t *trial) {
		spec := scenario.Spec{CRDs: t.objects(config + "crds.yaml"), Given: t.objects(config + "samples"), Workloads: scenario.WorkloadsReady}
		withCertificates(&spec)
		seen, err := campaign.Try(t.ctx, spec, byDefault(invocation{defects: "certified"}).options())
		t.Expect(err).NotTo(HaveOccurred())
		t.Expect(seen.StoodIn).To(HaveLen(1))
		t.Expect(seen.HasWaitingInput()).To(BeFalse())
	}, "conformance")

	itAhead("a disabled stand-in leaves the operator waiting", func(t *trial) {
		report := t.explore(byDefault(invocation{defects: "certified", shape: func(spec *scenario.Spec) {
			withCertificates(spec)
			spec.StandIns = []scenario.StandIn{{Kind: "Certificate", Disabled: true}}
		}}))
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.StandIns).To(BeEmpty())
	})

	itAhead("an operator that waits for a bound claim before it makes the Pod does not pass", func(t *trial) {
		report := t.explore(onBadDays("awaits-bound-claim"))
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.Reference.Inputs).To(ContainElement(HaveField("Conditions", ContainSubstring("ClaimPending"))))
	})
})
