package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/result"
	"github.com/reconverge/reconverge/internal/testobj"
)

const (
	source     = `{apiVersion: v1, kind: ConfigMap, metadata: {name: source}}`
	value      = `{apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: hunter2}}`
	bothOrders = `
 within: 2s
 steps: [{anyOrder: [{apply: ` + value + `}, {apply: ` + source + `}]}]
 expect: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]`
)

var _ = Describe("Bad input", func() {
	DescribeTable("in a scenario is named with its file and line", func(spec, message string) {
		output := reconverge(result.ExitBadInput, "run", testobj.ScenarioFile(spec), "--jobs=1", "--", quirk, "plain")
		Expect(output).To(MatchRegexp(`scenario\.yaml:6: .*` + message))
	},
		Entry("an unknown field", "\n steps:\n - aply: x.yaml", "aply"),
		Entry("a missing file", "\n steps:\n - apply: x.yaml", "x.yaml"),
		Entry("an unknown kind, even where it is to be absent", "\n expect:\n - {object: {kind: Secrett}, absent: true}", "Secrett"),
		Entry("an object that the server rejects", "\n steps:\n - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: No_Good}}", "No_Good"),
	)

	DescribeTable("on the command line is refused", func(message string, args ...string) {
		Expect(reconverge(result.ExitBadInput, append([]string{"run", testobj.ScenarioFile(bothOrders)}, args...)...)).To(ContainSubstring(message))
	},
		Entry(nil, "no subject"),
		Entry(nil, "cannot run the subject", "--", "./no-such-controller"),
		Entry(nil, "--shard", "--shard=2/2", "--", "true"),
		Entry(nil, "--jobs", "--jobs=0", "--", "true"),
		Entry(nil, "--within", "--within=0s", "--", "true"),
		Entry(nil, "NAME=VALUE", "--env=x", "--", "true"),
		Entry(nil, "cannot write to --out", "--out=/dev/null/x", "--", "true"),
	)

	It("in the form of a command that exits at once shows its last output, and does not pass", func() {
		output := reconverge(result.ExitInconclusive, "run", testobj.ScenarioFile(bothOrders), "--jobs=1", "--env=WHY=no luck", "--", "sh", "-c", `echo "$WHY"`)
		Expect(output).To(And(ContainSubstring("never started"), ContainSubstring("no luck")))
		Expect(report("reconverge-out").Summary).To(Equal(result.Summary{Runs: 2, Inconclusive: 2}))
	})
})

var _ = Describe("The program", func() {
	It("splits a plan into shards, whose merged report has the finding and its replay file", func() {
		file := testobj.ScenarioFile(bothOrders)
		subject := []string{"--jobs=2", "--horizon=1s", "--", quirk, "blind", "127.0.0.1:{port}"}
		reconverge(result.ExitPassed, append([]string{"run", file, "--shard=0/2", "--out=a"}, subject...)...)
		reconverge(result.ExitFindings, append([]string{"run", file, "--shard=1/2", "--out=b"}, subject...)...)
		reconverge(result.ExitBadInput, "report", "merge", "a")
		Expect(reconverge(result.ExitFindings, "report", "merge", "a", "b", "--out=all")).To(ContainSubstring("lost-trigger"))

		merged := report("all")
		Expect(merged.Summary).To(Equal(result.Summary{Runs: 2, Passed: 1, Failed: 1}))
		for _, name := range []string{"junit.xml", "report.html", merged.Findings[0].Replay} {
			Expect(filepath.Join(work, "all", name)).To(BeARegularFile())
		}
	})

	DescribeTable("leaves no process or file behind", func(signal syscall.Signal) {
		session := start("run", testobj.ScenarioFile("\n steps: [{wait: 10m}]"), "--jobs=1", "--",
			"sh", "-c", `touch started; "$0" plain`, quirk, "{kubeconfig}")
		Eventually(filepath.Join).WithArguments(work, "started").Should(BeARegularFile())
		processes := func() ([]byte, error) { return exec.Command("ps", "-ww", "-A", "-o", "args").Output() }
		Expect(processes()).To(ContainSubstring(temp))

		session.Signal(signal).Wait()
		Eventually(processes).ShouldNot(ContainSubstring(temp))
		Expect(os.ReadDir(temp)).To(BeEmpty())
		if signal == syscall.SIGINT {
			Expect(session.ExitCode()).To(Equal(result.ExitInconclusive))
			Expect(report("reconverge-out").Interrupted).To(BeTrue())
		}
	},
		Entry("after Ctrl-C, and writes a partial report", syscall.SIGINT),
		Entry("after SIGKILL", syscall.SIGKILL),
	)

	It("has a doctor that starts a server and checks the settings", func() {
		config := "apiVersion: reconverge.dev/v1alpha1\nkind: Config\ncommand: [./bin/unbuilt]\n"
		Expect(os.WriteFile(filepath.Join(work, "reconverge.yaml"), []byte(config), 0o600)).To(Succeed())
		Expect(reconverge(result.ExitBadInput, "doctor")).To(And(ContainSubstring("ok   API server"), MatchRegexp("FAIL settings.*unbuilt")))
	})

	It("completes its commands in a shell", func() {
		Expect(reconverge(result.ExitPassed, "__complete", "expl")).To(HavePrefix("explore"))
	})
})
