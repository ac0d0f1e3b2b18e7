package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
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
		Entry("a kind that no command has installed", "\n steps:\n - expect: [{object: {kind: Secrett}, absent: true}]\n - exec: {command: ['true']}", "Secrett"),
		Entry("an assert before the controller starts", "\n setup:\n - {command: ['true'], assert: true}\n steps: [wait: 1s]", "belongs in steps"),
		Entry("an object that the server rejects", "\n steps:\n - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: No_Good}}", "No_Good"),
	)

	It("in the form of an alias bomb is refused", func() {
		bomb := "\n given:\n - &a0 [x, x, x, x, x, x, x, x, x]"
		for i := range 12 {
			bomb += fmt.Sprintf("\n - &a%d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
		}
		Expect(reconverge(result.ExitBadInput, "run", testobj.ScenarioFile(bomb), "--", "true")).To(MatchRegexp(`scenario\.yaml:\d+: aliases expand past the limit`))
	})

	DescribeTable("on the command line is refused", func(message string, args ...string) {
		Expect(reconverge(result.ExitBadInput, append([]string{"run", testobj.ScenarioFile(bothOrders)}, args...)...)).To(ContainSubstring(message))
	},
		Entry(nil, "no controller"),
		Entry(nil, "cannot run the controller", "--", "./no-such-controller"),
		Entry(nil, "cannot run the previous version", "--upgrade-from=./no-such-version", "--", "true"),
		Entry(nil, "--shard", "--shard=2/2", "--", "true"),
		Entry(nil, "--jobs", "--jobs=0", "--", "true"),
		Entry(nil, "--within", "--within=0s", "--", "true"),
		Entry(nil, "NAME=VALUE", "--env==x", "--", "true"),
		Entry(nil, "--env NEVER_SET: there is no such variable", "--env=NEVER_SET", "--", "true"),
		Entry(nil, "such as 1.33", "--kubernetes-version=latest", "--", "true"),
		Entry(nil, "matches no run", "--list", "--only=test/order-3"),
		Entry(nil, "from 0 to 100", "--min-coverage=101", "--", "true"),
		Entry(nil, "cannot write to --out", "--out=/dev/null/x", "--", "true"),
	)

	It("in --only says that a soak needs its time", func() {
		Expect(reconverge(result.ExitBadInput, "explore", "--only=soak", "--", "true")).To(ContainSubstring("needs --soak"))
	})

	It("in --only names the family that may be meant", func() {
		Expect(reconverge(result.ExitBadInput, "explore", "--only=edtis", "--", "true")).To(ContainSubstring(`did you mean "edits"?`))
	})

	It("in the form of a command that exits at once shows its last output, and does not pass", func() {
		output := reconverge(result.ExitInconclusive, "run", testobj.ScenarioFile(bothOrders), "--jobs=1", "--", "sh", "-c", `echo no luck`)
		Expect(output).To(And(ContainSubstring("never started"), ContainSubstring("no luck")))
		Expect(report("reconverge-out").Summary).To(Equal(result.Summary{Runs: 2, Inconclusive: 2}))
	})
})

var _ = Describe("The program", func() {
	DescribeTable("leaves no process or file behind", func(signal syscall.Signal) {
		session := start("run", testobj.ScenarioFile("\n steps: [{wait: 10m}]"), "--jobs=1", "--",
			"sh", "-c", `touch started; "$0" plain`, quirk, "{kubeconfig}")
		Eventually(filepath.Join).WithArguments(work, "started").Should(BeARegularFile())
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
