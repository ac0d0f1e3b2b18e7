package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

const oneStep = "\n within: 1s\n steps: [{apply: " + source + "}]\n expect: [{object: {kind: ConfigMap, name: copy}}]"

// killServer returns a step that kills the API server the first few times that it is taken.
func killServer(ctx SpecContext, times int) string {
	GinkgoHelper()
	assets, err := envtest.Assets(ctx, nil)
	Expect(err).NotTo(HaveOccurred())
	dir := GinkgoT().TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\necho $$ >'%s/pid'\nexec '%s/kube-apiserver' \"$@\"\n", dir, assets)
	Expect(os.WriteFile(filepath.Join(dir, "kube-apiserver"), []byte(wrapper), 0o700)).To(Succeed())
	GinkgoT().Setenv("KUBEBUILDER_ASSETS", dir)
	return fmt.Sprintf(`{exec: {command: [sh, -c, 'echo >>"$0/taken"; if [ $(wc -l <"$0/taken") -le %d ]; then kill -9 $(cat "$0/pid"); fi', %q]}}`, times, dir)
}

var _ = Describe("An API server that dies", func() {
	It("is replaced, and makes its run inconclusive if the retry meets the same", func(ctx SpecContext) {
		file := testobj.ScenarioFile(`
 compare: {historyDependent: true}
 within: 2s
 steps: [{anyOrder: [` + killServer(ctx, 3) + `, {apply: ` + source + `}]}]
 expect: [{object: {kind: ConfigMap, name: copy}}]`)
		Expect(reconverge(result.ExitInconclusive, "run", file, "--jobs=1", "--", quirk, "plain")).To(ContainSubstring("the API server died"))
		Expect(report("reconverge-out").Summary).To(Equal(result.Summary{Runs: 2, Passed: 1, Inconclusive: 1}))
	})

	It("under a baseline costs no comparison", Label("soak"), func(ctx SpecContext) {
		file := testobj.ScenarioFile(`
 within: 2s
 baseline: {steps: [` + killServer(ctx, 1) + `, {apply: ` + value + `}, {apply: ` + source + `}]}
 steps: [{apply: ` + source + `}, {apply: ` + value + `}]`)
		Expect(reconverge(result.ExitFindings, "run", file, "--jobs=1", "--horizon=1s", "--", quirk, "blind")).To(ContainSubstring("lost-trigger"))
	})
})

var _ = Describe("A controller that forks, leaves its group, ignores SIGTERM and floods its output", func() {
	It("is judged all the same, and leaves no process and a small report", func() {
		script := `trap '' TERM; yes "$(printf %10000s x)" | head -c 20000000; "$0" plain & sh -c 'sleep 600; :' "$TMPDIR" & `
		if runtime.GOOS == "linux" {
			script += `(setsid sh -c 'sleep 600; :' "$TMPDIR" >/dev/null 2>&1 &); `
		}
		file := testobj.ScenarioFile("\n within: 1s\n steps: [restart, {apply: " + source + "}]\n never: [{object: {kind: ConfigMap, name: copy}}]\n compare: {historyDependent: true}")
		output := reconverge(result.ExitFindings, "run", file, "--jobs=1", "--", "sh", "-c", script+"wait", quirk)
		Expect(processes()).NotTo(ContainSubstring(temp))
		Expect(report("reconverge-out").Findings[0].Class).To(Equal(result.Violation))
		Expect(len(output)).To(BeNumerically("<", 10<<10))
		for _, name := range []string{"report.json", "report.html", "junit.xml"} {
			Expect(len(written("reconverge-out", name))).To(BeNumerically("<", 3<<20), name)
		}
	})
})

// smallDisk mounts a file system of the given size.
func smallDisk(size string) string {
	dir := GinkgoT().TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).CombinedOutput(); err != nil {
		Skip("a full disk needs the right to mount a tmpfs: " + string(output))
	}
	DeferCleanup(exec.Command("umount", "--lazy", dir).Run)
	return dir
}

var _ = Describe("A full disk", func() {
	It("at --out still shows the result, and does not pass", func() {
		out := smallDisk("4k")
		output := reconverge(result.ExitInconclusive, "run", testobj.ScenarioFile(oneStep), "--jobs=1", "--out", out, "--", quirk, "plain")
		Expect(output).To(And(ContainSubstring("1 passed"), ContainSubstring("cannot write the reports"), ContainSubstring("no space left")))
		Expect(os.ReadDir(out)).To(BeEmpty())
	})

	DescribeTable("at TMPDIR is named, and not blamed on the controller", func(size, steps string) {
		temp = smallDisk(size)
		file := testobj.ScenarioFile("\n within: 1s\n steps: [" + steps + "]\n expect: [{object: {kind: ConfigMap, name: copy}}]")
		session := start("run", file, "--jobs=1", "--", quirk, "plain").Wait()
		Expect(session.ExitCode()).To(Equal(result.ExitInconclusive))
		Expect(string(session.Out.Contents()) + string(session.Err.Contents())).To(ContainSubstring("no space left"))
		Eventually(os.ReadDir).WithArguments(temp).Should(BeEmpty())
		Expect(processes()).NotTo(ContainSubstring(temp))
	},
		Entry("from the start", "64k", "{apply: "+source+"}"),
		Entry("in mid-run", Label("soak"), "20m", `{exec: {command: [sh, -c, 'cat /dev/zero >"$(dirname "$KUBECONFIG")/../full"; :']}}, {apply: `+source+`}, `+
			`{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {k: `+strings.Repeat("x", 900_000)+`}}}`),
	)
})

var _ = It("Two invocations at once on a cold cache install the API server once", Label("soak"), func() {
	GinkgoT().Setenv("XDG_CACHE_HOME", GinkgoT().TempDir())
	GinkgoT().Setenv("KUBEBUILDER_ASSETS", "")
	if runtime.GOOS != "linux" {
		Skip("XDG_CACHE_HOME moves the cache only on Linux")
	}
	file := testobj.ScenarioFile(oneStep)
	a := start("run", file, "--jobs=1", "--out=a", "--", quirk, "plain")
	b := start("run", file, "--jobs=1", "--out=b", "--", quirk, "plain")
	Expect([]int{a.Wait().ExitCode(), b.Wait().ExitCode()}).To(HaveEach(result.ExitPassed))
	Expect(strings.Count(string(a.Err.Contents())+string(b.Err.Contents()), "installing")).To(Equal(1))
})
