package reports_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

func printed(r *result.Report, dir string) string {
	var out strings.Builder
	reports.Print(&out, r, dir)
	return out.String()
}

var _ = Describe("Print", func() {
	It("says one line when all passed", func() {
		r := &result.Report{Seconds: 1.5, Runs: []result.Run{{Outcome: result.Passed}}}
		r.Summarize()
		Expect(printed(r, "out")).To(Equal("PASS 1 run in 1.50s: 1 passed\n"))
	})

	It("shows only what did not pass", func() {
		r := sample()
		r.Findings, r.Subject = r.Findings[:1], "./manager"
		Expect(printed(r, "out")).To(Equal(`FINDING lost-trigger Widget/shop/front [lost-trigger-3f9a1c]
  Widget shop/front stays Ready=False/TokenMissing. Secret shop/front-token was created at step 2
  and no write followed. Secrets are not watched. A restart fixes it.
  Steps:
    1. apply Widget shop/front
    2. apply Secret shop/front-token
  End state:
    ConfigMap/shop/front-config
      the object: want present, got (absent)
    Widget/shop/front
      status.conditions[Ready].reason: want Configured, got TokenMissing
  Hint: Watch Secrets and map each to the Widgets that name it, or return an error so that the work
        is retried.
  Replay:
    reconverge run out/replays/token-late.yaml -- ./manager

INCONCLUSIVE 1 run
  the fault never fired
  - widgets: apply Secret front-token, apply Widget front + hold Secrets

Warning: Widget shop/back never became Ready in the reference run.
Note: wedged ConfigMap/shop/front-config [wedged-0c41d8]
  The controller may leave this field to its users.
Accepted: Secret/shop/front-token [wedged-9d2e55]
Left out: 1 run: the budget ran out
Report: out/report.html
FAIL 1 finding; 26 runs in 48.2s: 23 passed, 2 failed, 1 inconclusive; 1 left out; 96% of 27 planned runs made; 1 accepted; 1 note
`))
	})

	It("shows the controller's last output once for all the runs that it ended", func() {
		r := &result.Report{}
		for range 50 {
			r.Runs = append(r.Runs, result.Run{Outcome: result.Inconclusive, Message: "it exited:\n  panic: no\n  \tmain.go:1\n"})
		}
		r.Summarize()
		Expect(printed(r, "out")).To(And(
			HavePrefix("INCONCLUSIVE 50 runs\n  it exited:\n    panic: no\n        main.go:1\n  - "), ContainSubstring("and 47 more")))
		Expect(strings.Count(printed(r, "out"), "panic")).To(Equal(1))
	})

	It("gives a command that a shell reads back as it was meant", func() {
		command := regexp.MustCompile(`reconverge run .*`).FindString(printed(sample(), `-it's $HOME *`))
		words, err := exec.Command("sh", "-c", `printf '%s\n' `+command).Output()
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Split(string(words), "\n")).To(HaveExactElements("reconverge", "run", `./-it's $HOME */replays/token-late.yaml`,
			"--", "./bin/manager", "--health-probe-bind-address", "127.0.0.1:{port}", ""))
	})

	It("shows both ends of a long list of steps", func() {
		r := sample()
		r.Findings[0].Steps = slices.Repeat([]string{"restart"}, 100)
		var out strings.Builder
		reports.Print(&out, r, "out")
		Expect(out.String()).To(MatchRegexp(` 15. restart\s+and 70 more\s+86. restart`))
	})

	It("leads a replay to the same cluster and deployment", func() {
		r := sample()
		r.ReplayFlags = []string{"--deploy", "my config"}
		var out strings.Builder
		reports.Print(&out, r, "out")
		Expect(out.String()).To(ContainSubstring(".yaml --deploy 'my config'\n"))
	})

	It("lets no text steer the terminal", func() {
		Expect(printed(hostile(), "out"+controls)).To(And(Not(MatchRegexp(unsafeCharacter)), ContainSubstring(`\x1b[2J`)))
	})
})

var _ = Describe("Progress, in a log", func() {
	It("prints findings at once", func() {
		var out strings.Builder
		progress := reports.NewProgress(&out)
		progress.Planned(3)
		progress.Phase("starting")
		progress.Finished(result.Run{Outcome: result.Failed})
		Expect(out.String()).To(BeEmpty())
		progress.Found(result.Finding{ID: "id", Class: result.Crash, Object: "Widget/a/b", Message: "It panicked.\a"})
		progress.Close()
		Expect(out.String()).To(Equal("Found crash Widget/a/b [id]\n  It panicked.\\a\n\n"))
	})
})
