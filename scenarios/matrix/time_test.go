package matrix_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconverge/reconverge/fixtures/operator"
	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var (
	secretLate = []operator.Run{{Order: "Secret credentials late"}}
	timePasses = []operator.Run{{Order: "time passes"}, {Order: "time passes, with restarts"}, {Order: "time passes after a restart"}, {Order: "time passes", Fault: "late restart"}}
)

// byDefault takes away the deadline that other trials give.
func byDefault(i invocation, more ...func(*campaign.Options)) invocation {
	i.adjust = func(options *campaign.Options) {
		setDeadline(options)
		for _, adjust := range more {
			adjust(options)
		}
	}
	return i
}

func pollingEvery(period string) invocation {
	return invocation{habits: "slow-polling", args: []string{"--poll-every=" + period}, runs: secretLate}
}

var toldTime = regexp.MustCompile(`recovers (?:by itself )?after about (\w+)\.`)

func timeTold(f result.Finding) (time.Duration, error) {
	return time.ParseDuration(append(toldTime.FindStringSubmatch(f.Message), "", "")[1])
}

func (t *trial) replayOf(f result.Finding) string { return filepath.Join(t.latest(), f.Replay) }

var _ = Describe("On the virtual clock", Label("conformance", "time"), func() {
	for _, period := range []time.Duration{15 * time.Second, 30 * time.Second, time.Minute, 9 * time.Minute} {
		itAhead("a requeue every "+period.String()+" in place of a watch passes, with a note of the time", func(t *trial) {
			report := t.expectPass(byDefault(pollingEvery(period.String())))
			t.Expect(report.Clock).To(Equal(result.VirtualClock))
			t.Expect(report.Notes).To(ConsistOf(And(HaveField("Rule", "timer"), WithTransform(timeTold, BeNumerically("~", period, period/3)))))
		})
	}

	itAhead("a requeue after 20 minutes is a finding, which says when it would recover", func(t *trial) {
		t.Expect(t.explore(byDefault(pollingEvery("20m"))).Findings).To(ConsistOf(And(
			aFinding(result.LostTrigger, "Secret created late", "does not recover within 10m"),
			WithTransform(timeTold, BeNumerically("~", 22*time.Minute, 4*time.Minute)))))
	})

	itAhead("a state that is never left says so, and its replay file has no deadline", func(t *trial) {
		findings := t.explore(byDefault(showing("stays-pending"))).Findings
		t.Expect(findings).To(ConsistOf(And(HaveField("ID", releasedIDs["stays-pending"]), saying("does not recover in a day"))))
		t.Expect(os.ReadFile(t.replayOf(findings[0]))).NotTo(Or(ContainSubstring("within:"), ContainSubstring("horizon:")))
	})

	itAhead("a deadline that is given is kept, and goes into the replay file", func(t *trial) {
		findings := t.explore(byDefault(pollingEvery("15s"), func(o *campaign.Options) { o.Within = 12 * time.Second })).Findings
		t.Expect(findings).To(ConsistOf(aFinding(result.Slow, "Secret created late", "the deadline is 12s")))
		t.Expect(os.ReadFile(t.replayOf(findings[0]))).To(ContainSubstring("within: 12s"))
		t.expectPass(byDefault(pollingEvery("15s"), func(o *campaign.Options) { o.Within = 16 * time.Second }))
	})

	itAhead("a sleep of 20 s in a reconcile passes", func(t *trial) {
		killed := defectNamed("restart-after-update").Run
		t.expectPass(byDefault(invocation{habits: "long-sleep", runs: append([]operator.Run{killed, {Order: killed.Order}}, secretLate...)}))
	})

	itAhead("a child that comes after a requeue and is not restored is a finding, in whichever shard", func(t *trial) {
		var findings []result.Finding
		for index := range 2 {
			inShard := func(o *campaign.Options) { o.Shard = result.Shard{Index: index, Count: 2} }
			findings = append(findings, t.explore(byDefault(showing("late-child-not-restored"), inShard)).Findings...)
		}
		t.Expect(findings).To(ConsistOf(aFinding(result.LostTrigger, "Its ServiceAccount deleted", "demo-late")))
	})

	for _, name := range []string{"stays-pending", "no-secret-watch"} {
		itAhead("a requeue that comes before all work does not hide "+name, func(t *trial) {
			i := showing(name)
			i.habits = "late-child"
			found := t.explore(byDefault(i)).Findings
			t.Expect(found).To(ConsistOf(HaveField("Triggers", ContainElement("Secret created late"))))
			i.runs = nil
			t.Expect(t.runFile(t.replayOf(found[0]), byDefault(i)).Findings).To(ConsistOf(HaveField("ID", found[0].ID)))
		})
	}

	itAhead("the slow retry of a conflict does not hide no-secret-watch", func(t *trial) {
		t.Expect(t.explore(byDefault(invocation{defects: "slow-retry,no-secret-watch", runs: secretLate})).Findings).To(
			ConsistOf(aFinding(result.LostTrigger, "Secret created late", "SecretNotFound")))
		t.expectPass(byDefault(invocation{defects: "slow-retry", runs: secretLate}))
	})

	for _, habit := range []string{"late-child", "second-pass"} {
		itAhead("the habit "+habit+" passes with no note", func(t *trial) {
			runs := slices.Concat(secretLate, []operator.Run{{Order: "its ServiceAccount .* deleted"}, {Order: "Widget demo (late|created again)"}})
			t.Expect(t.expectPass(byDefault(invocation{habits: habit, runs: runs})).Notes).To(BeEmpty())
		})
	}

	for _, pair := range [][2]string{
		{"renewal-panics", "renewal"}, {"renewal-loops", "renewal"}, {"renewal-lost-on-restart", "renewal"}, {"renewal-not-retried", "renewal"},
		{"renewal-waits-in-full", "renewal"},
		{"never-renewed", "renewal"}, {"window-without-timer", "window"}, {"backups-pile-up", "backups"}, {"resume-not-retried", "paused-rollout"},
	} {
		defect, fix := defectNamed(pair[0]), pair[1]
		itAhead(defect.Name+" is found, and its replay file fails until it is fixed", func(t *trial) {
			report := t.explore(byDefault(showing(defect.Name)))
			t.Expect(score([]operator.Defect{defect}, report)).To(BeEmpty())
			t.Expect(report.Runs).To(HaveEach(HaveField("Seconds", BeNumerically("<", report.Seconds))))
			found := report.Findings[0]
			replay := t.replayOf(found)
			t.Expect(t.runFile(replay, byDefault(invocation{defects: defect.Name})).Findings).To(ConsistOf(HaveField("ID", found.ID)))
			t.Expect(t.runFile(replay, byDefault(invocation{habits: fix})).ExitStatus()).To(Equal(result.ExitPassed))
		})
	}

	itAhead("a timer that a restart loses is one finding, although a kill loses it too", func(t *trial) {
		i := showing("renewal-waits-in-full")
		i.habits, i.runs = "server-side-apply", append(i.runs, operator.Run{Order: "time passes", Fault: "kill after patch of Secret .*demo-token, 2nd time"})
		t.Expect(t.explore(byDefault(i)).Findings).To(ConsistOf(aFinding(result.LostTrigger, "Time passes after a restart", "Seen in 2 runs")))
	})

	itAhead("a failure at a stop is held before the restart that mends it", func(t *trial) {
		var window corev1.ConfigMap
		hold := func(o *campaign.Options) {
			o.Hold = func(held campaign.Held) <-chan struct{} {
				config, err := clientcmd.BuildConfigFromFlags("", held.Kubeconfig)
				if err == nil {
					err = kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Get().
						Namespace(held.Object.Namespace).Resource("configmaps").Name(held.Object.Name).Do(t.ctx).Into(&window)
				}
				fmt.Fprintln(&t.log, "held:", held.Object, err)
				seen := make(chan struct{})
				close(seen)
				return seen
			}
		}
		t.Expect(t.explore(byDefault(showing("window-without-timer"), hold)).Findings).To(HaveLen(1))
		t.Expect(window.Data).To(HaveKeyWithValue("open", "false"))
	})

	itAhead("timers of every sort outlast the days, under a Lease", func(t *trial) {
		habits := "leader-election,renewal,daily-check,window,backups,certificate,unix-times,counters"
		t.Expect(t.expectPass(byDefault(invocation{habits: habits, runs: timePasses})).Notes).To(BeEmpty())
	})

	for _, ahead := range []time.Duration{20 * time.Second, 4 * time.Minute, 10*time.Minute + 45*time.Second} {
		itAhead("a window that opens "+ahead.String()+" after the start raises no alarm", func(t *trial) {
			opens := "--window-opens=" + time.Now().Add(ahead).Format(time.RFC3339)
			runs := append(runsOf("config-deletion-ignored,memory-set-once"), secretLate...)
			t.expectPass(byDefault(invocation{habits: "window", args: []string{opens}, runs: runs}))
		})
	}

	itAhead("a window that opens during the restart at a stop is not put down to that", func(t *trial) {
		opens := time.Now().Truncate(time.Hour).Add(3*time.Hour + 17*time.Minute + 25*time.Second)
		i := invocation{habits: "window", args: []string{"--window-opens=" + opens.Format(time.RFC3339)}, runs: runsOf("window-without-timer")}
		t.Expect(t.expectPass(byDefault(i)).Notes).To(BeEmpty())
	})

	itAhead("a standby takes no Lease that only a jump has left unrenewed", func(t *trial) {
		i := byDefault(invocation{habits: "leader-election,renewal", runs: timePasses[:1]})
		i.shape = func(spec *scenario.Spec) { spec.Subject.Replicas = 2 }
		t.Expect(t.expectPass(i).Notes).To(BeEmpty())
	})

	itAhead("the controller manager and the node keep the controller's time", func(t *trial) {
		i := byDefault(invocation{habits: "renewal", runs: timePasses[:1]})
		i.shape = func(spec *scenario.Spec) { spec.Workloads = scenario.WorkloadsReal }
		t.Expect(t.expectPass(i).Notes).To(BeEmpty())
	})

	itAhead("a wait of 48 hours lets timers fire, and the trace shows the jumps", func(t *trial) {
		t.Expect(t.run("two-days.yaml", byDefault(invocation{habits: "renewal"})).ExitStatus()).To(Equal(result.ExitPassed))
		var events []trace.Event
		keep := func(o *campaign.Options) {
			o.Keep = func(_ string, evidence result.Evidence) (string, error) { events = evidence.Events; return "", nil }
		}
		t.Expect(t.run("two-days.yaml", byDefault(invocation{defects: "never-renewed"}, keep)).Findings).To(ConsistOf(saying("TokenExpired")))
		t.Expect(events).To(ContainElement(And(HaveField("Type", trace.Jump), HaveField("Text", MatchRegexp(`jumps \d+h`)))))
	})
})

var _ = Describe("On the real clock", Label("conformance", "time"), func() {
	onRealClock := func(o *campaign.Options) { o.Clock, o.Horizon = result.RealClock, 20*time.Second }

	itAhead("a requeue within the horizon passes with a note, and no days are planned", func(t *trial) {
		i := pollingEvery("15s")
		i.runs = slices.Concat(i.runs, timePasses)
		report := t.explore(byDefault(i, onRealClock))
		t.Expect(report).To(And(HaveField("Clock", result.RealClock), HaveField("Findings", BeEmpty())))
		t.Expect(report.Notes).To(ConsistOf(HaveField("Rule", "timer")))
		t.Expect(made(report, timePasses[0])).To(BeFalse())
	})

	itAhead("a finding says how long it was watched", func(t *trial) {
		i := showing("no-secret-watch")
		i.adjust = func(o *campaign.Options) { o.Clock = result.RealClock }
		t.Expect(t.explore(i).Findings).To(ConsistOf(And(HaveField("ID", releasedIDs["no-secret-watch"]), saying(`does not recover within \ds`))))
	})
})
