package matrix_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/subject"
)

// listener hears of findings, and of nothing else.
type listener func()

func (listener) Planned(int)            {}
func (listener) Phase(string)           {}
func (listener) Finished(result.Run)    {}
func (l listener) Found(result.Finding) { l() }

// breaking is a launcher on a machine that stops working.
type breaking struct {
	subject.Launcher
	broken func() bool
}

func (b breaking) New(setting subject.Setting) (subject.Subject, error) {
	if b.broken() {
		return nil, errors.New("no space left on device")
	}
	return b.Launcher.New(setting)
}

var _ = Describe("Nothing is lost in silence:", Label("conformance", "verdicts"), func() {
	itAhead("a hot loop fails even if the budget ends with its first run", func(t *trial) {
		report := t.explore(invocation{defects: "mirrors-rewritten", manifests: "mirrors.yaml", adjust: func(options *campaign.Options) {
			options.Budget, options.Within = 10*time.Second, 10*time.Second
		}})
		t.Expect(report.Findings).To(ConsistOf(HaveField("Class", result.HotLoop)))
		t.Expect(report.Summary.Failed).NotTo(BeZero())
	})

	itAhead("a finding that was announced outlives an interrupt", func(t *trial) {
		var interrupt func()
		t.ctx, interrupt = context.WithCancel(t.ctx)
		defer interrupt()
		i := showing("no-secret-watch")
		i.adjust = func(options *campaign.Options) { options.Progress = listener(interrupt) }
		report := t.explore(i)
		t.Expect(report.Interrupted).To(BeTrue())
		t.Expect(report.Findings).To(ConsistOf(HaveField("Class", result.LostTrigger)))
		t.Expect(report.Summary.Failed).NotTo(BeZero())
		t.Expect(report.ExitStatus()).To(Equal(result.ExitFindings))
	})

	itAhead("a failure whose repeats end in errors does not pass", func(t *trial) {
		var launches atomic.Int32
		report := t.run("secret-late.yaml", invocation{defects: "no-secret-watch", adjust: func(options *campaign.Options) {
			options.Launcher = breaking{options.Launcher, func() bool { return launches.Add(1) > 1 }}
		}})
		t.Expect(report.Findings).To(ConsistOf(saying("Secret")))
	})

	itAhead("an error of the harness in a derived run is inconclusive", func(t *trial) {
		var broken atomic.Bool
		report := t.explore(invocation{runs: runsOf("error-is-final"), adjust: func(options *campaign.Options) {
			only := options.Only
			options.Launcher = breaking{options.Launcher, broken.Load}
			options.Only = func(run plan.Run) bool {
				broken.CompareAndSwap(false, only(run))
				return only(run)
			}
		}})
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
		t.Expect(report.Runs).To(ContainElement(And(HaveField("Family", "error"), saying("no space left"))))
	})

	itAhead("restart checks that are skipped are counted, and can be switched back on", func(t *trial) {
		isSteady := func(s result.SetAside) bool { return s.Rule == "steady-restart" && s.Count > 0 }
		i := invocation{adjust: func(options *campaign.Options) { options.Jobs = 2 }}
		t.Expect(t.run("many-orders.yaml", i).SetAside).To(ContainElement(Satisfy(isSteady)))
		i.compare.Rules = map[string]scenario.RuleMode{"steady-restart": scenario.RuleOff}
		report := t.run("many-orders.yaml", i)
		t.Expect(report.Summary.Passed).To(Equal(12))
		t.Expect(slices.ContainsFunc(report.SetAside, isSteady)).To(BeFalse())
	})

	itAhead("a folder for webhook certificates has one, even with no webhooks", func(t *trial) {
		t.expectPass(invocation{args: []string{"--cert-dir", "{webhookCertDir}"}})
	})

	itAhead("a controller that cannot start is inconclusive", func(t *trial) {
		report := t.explore(invocation{args: []string{"--no-such-flag"}})
		t.Expect(report.Findings).To(BeEmpty())
		t.Expect(report.ExitStatus()).To(Equal(result.ExitInconclusive))
	})
})
