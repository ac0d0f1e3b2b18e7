package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

const secretLate = `
 within: 2s
 horizon: 2s
 steps: [{apply: ` + source + `}, {apply: ` + value + `}]
 expect: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]`

// argumentsOf splits a command that the program printed as a shell does, and drops its first word.
func argumentsOf(command string) []string {
	GinkgoHelper()
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+command).Output()
	Expect(err).NotTo(HaveOccurred())
	return strings.Split(strings.TrimSpace(string(words)), "\n")[1:]
}

// said waits until the program has printed a pattern, and returns what its group matched last.
func said(session *gexec.Session, pattern string) string {
	GinkgoHelper()
	Eventually(func() bool {
		return session.ExitCode() >= 0 || regexp.MustCompile(pattern).Match(session.Err.Contents())
	}).Should(BeTrue())
	matches := regexp.MustCompile(pattern).FindAllSubmatch(session.Err.Contents(), -1)
	Expect(matches).NotTo(BeEmpty())
	return string(matches[len(matches)-1][1])
}

var _ = Describe("Debugging", func() {
	It("lists a plan, and repeats one run of it alone, live and with its files kept", func() {
		file := testobj.ScenarioFile(bothOrders)
		Expect(reconverge(result.ExitPassed, "run", file, "--list")).To(Equal("test/order-1\ntest/order-2\n"))

		reconverge(result.ExitFindings, "run", file, "--horizon=1s", "--", quirk, "blind")
		whole := report("reconverge-out")
		Expect(written("reconverge-out", whole.Findings[0].Log)).To(MatchRegexp(`(?s)1\. apply ConfigMap source.*2\. apply Secret value.*the deadline has passed`))
		Expect(written("reconverge-out", whole.Findings[0].State)).To(And(ContainSubstring(`length: "0"`), ContainSubstring("k: (hidden)")))
		Expect(written("reconverge-out", "report.html")).To(ContainSubstring("~ data.length: 0 → 7"))

		again := argumentsOf(whole.Runs[0].Command)
		output := reconverge(result.ExitPassed, append([]string{again[0], "-v", "--keep-logs", "--jobs=1"}, again[1:]...)...)
		Expect(output).To(MatchRegexp(`(?s)=== test/order-1.*step +2\. apply ConfigMap source.*log +read the value \[redacted\].*write +create ConfigMap default/copy`))
		alone := report("reconverge-out/again")
		Expect(alone.Runs).To(ConsistOf(HaveField("ID", "test/order-1")))
		Expect(written("reconverge-out/again", alone.Runs[0].Files, "state.yaml")).To(ContainSubstring(`length: "7"`))
		Expect(report("reconverge-out").Findings).To(HaveLen(1), "the whole report stays")
	})

	It("holds a failure with its cluster and its controller, past every deadline", func() {
		session, enter := converse("run", testobj.ScenarioFile(secretLate), "--jobs=1", "--hold", "--", quirk, "blind")
		look := said(session, `(?m)^ +(\S*kubectl .* -o yaml)$`)
		length := func() ([]byte, error) { return exec.Command("sh", "-c", look).CombinedOutput() }
		Consistently(length, 5*time.Second, time.Second).Should(ContainSubstring(`length: "0"`))
		Expect(processes()).To(MatchRegexp(`(?m)^ *%s %s blind$`, said(session, `PID (\d+)`), regexp.QuoteMeta(quirk)))

		kubectl, _, _ := strings.Cut(look, " get ")
		Expect(exec.Command("sh", "-c", kubectl+" label configmap source poke=1").Run()).To(Succeed())
		Eventually(length).Should(ContainSubstring(`length: "7"`))

		enter()
		Expect(session.Wait().ExitCode()).To(Equal(result.ExitFindings))
		Expect(report("reconverge-out").Findings).To(ConsistOf(HaveField("Class", result.LostTrigger)))
		Expect(os.ReadDir(temp)).To(BeEmpty())
	})

	It("does not count the time for which a debugger stops the controller", func() {
		// The step stops it as a debugger would, for longer than its deadline and the wait for idleness together.
		const stop = `{exec: {command: [sh, -c, 'kill -STOP $(cat pid); touch stopped'], dir: WORK}}`
		spec := strings.Replace(secretLate, "{apply: "+value, strings.Replace(stop, "WORK", work, 1)+", {apply: "+value, 1)
		session := start("run", testobj.ScenarioFile(spec), "--jobs=1", "-v", "--", "sh", "-c", `echo $$ >pid; exec "$0" plain`, quirk)
		Eventually(filepath.Join).WithArguments(work, "stopped").Should(BeARegularFile())
		Consistently(session, 15*time.Second).ShouldNot(gexec.Exit())
		pid, err := strconv.Atoi(strings.TrimSpace(written("pid")))
		Expect(err).NotTo(HaveOccurred())
		Expect(syscall.Kill(pid, syscall.SIGCONT)).To(Succeed())

		Expect(session.Wait().ExitCode()).To(Equal(result.ExitPassed))
		Expect(string(session.Out.Contents()) + string(session.Err.Contents())).To(MatchRegexp(`(?s)is at a breakpoint.*goes on`))
		Expect(report("reconverge-out").Notes).To(BeEmpty())
	})

	DescribeTable("lets the user start the controller, and gives no verdict", func(habit, state string) {
		session, enter := converse("run", testobj.ScenarioFile(secretLate), "--jobs=1", "--manual")
		script := said(session, `sh (\S+start\.sh) PROGRAM`)
		enter() // Nothing has asked for it, so it must take no step.
		controller, err := gexec.Start(exec.Command("sh", script, quirk, habit), GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { controller.Kill().Wait() })

		kubectl := said(session, `(?m)^ +(\S*kubectl \S+ \S+) get events`)
		length := func() string {
			printed, _ := exec.Command("sh", "-c", kubectl+" get configmap copy -o jsonpath={.data.length}").Output()
			return string(printed)
		}
		for i, next := range []string{"take step 1", "take step 2", "check the end state"} {
			Eventually(session.Err).Should(gbytes.Say("press Enter to " + next))
			Eventually(length).Should(Equal([]string{"", "0", map[string]string{"plain": "7", "blind": "0"}[habit]}[i]))
			enter()
		}
		Expect(session.Wait().ExitCode()).To(Equal(result.ExitInconclusive))
		Expect(report("reconverge-out").Runs).To(ConsistOf(HaveField("Message", ContainSubstring(state))))
	},
		Entry(nil, "plain", "was right"),
		Entry(nil, "blind", "was wrong"),
	)
})

var _ = It("A controller that was built with -cover gets one profile, and a list of what no run reached", func() {
	counting, err := gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk", "-cover", "-coverpkg=github.com/reconverge/reconverge/fixtures/cmd/quirk")
	Expect(err).NotTo(HaveOccurred())
	output := reconverge(result.ExitPassed, "run", testobj.ScenarioFile(bothOrders), "--jobs=1", "--", counting, "plain")
	Expect(output).To(ContainSubstring("Functions that no run reached: copier.blab (quirk/blab.go:"))
	Expect(report("reconverge-out").Code.Unreached).To(HaveLen(1))
	Expect(exec.Command("go", "tool", "cover", "-func", filepath.Join(work, "reconverge-out", "cover.out")).Output()).To(MatchRegexp(`meetSecret\s+[1-9]`))
})
