package main

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("The GitHub Action's script", func() {
	// step runs it as action.yml does, with this test's program as the one that is installed.
	step := func(name string, env ...string) (status int) {
		GinkgoHelper()
		script, err := filepath.Abs("../../hack/action")
		Expect(err).NotTo(HaveOccurred())
		cmd := exec.Command(script, name)
		cmd.Dir = work
		cmd.Env = append(os.Environ(), asProgram+"=1", "PATH="+temp+":"+os.Getenv("PATH"),
			"GITHUB_OUTPUT=outputs", "GITHUB_STEP_SUMMARY=summary", "ARGS=", "KUBERNETES_VERSION=", "MERGE=false", "SHARD=", "REPORT=out")
		cmd.Env = append(cmd.Env, env...)
		session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		return session.Wait().ExitCode()
	}
	BeforeEach(func() {
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Symlink(self, filepath.Join(temp, "reconverge"))).To(Succeed())
	})

	It("gives each shard's report a name of its own", func() {
		Expect(step("prepare", "ARTIFACT=nightly", "SHARD=1/4")).To(BeZero())
		Expect(written("outputs")).To(MatchRegexp(`source=[0-9a-f]{40,}\nartifact=nightly-shard-1\n`))
	})

	It("leaves the shards' verdict and the summary to their merge, whose finding can then be accepted", func() {
		args := "ARGS=run " + testobj.ScenarioFile(bothOrders) + ` --horizon=1s --jobs=2 -- sh -c 'exec "$0" blind' ` + quirk + " '$(touch expanded)'"
		Expect(step("run", args, "SHARD=0/2", "REPORT=out-shards/0")).To(BeZero())
		Expect(step("run", args, "SHARD=1/2", "REPORT=out-shards/1")).To(BeZero())
		Expect(filepath.Join(work, "summary")).NotTo(BeAnExistingFile())
		Expect(filepath.Join(work, "expanded")).NotTo(BeAnExistingFile())

		Expect(step("run", "MERGE=true")).To(Equal(result.ExitFindings))
		id := report("out").Findings[0].ID
		Expect(written("outputs")).To(Equal("status=0\nstatus=1\nstatus=1\n"))
		Expect(written("summary")).To(And(HavePrefix("## Reconverge: FAIL"), ContainSubstring("reconverge accept "+id), Equal(written("out", "summary.md"))))

		Expect(step("run", "ARGS=accept "+id+" --reason 'It comes first.'")).To(BeZero())
		Expect(step("run", args)).To(BeZero())
		Expect(report("out").Accepted).To(ConsistOf(HaveField("Reason", "It comes first.")))
	})

	DescribeTable("keeps a line break in an input as text", func(input, name string) {
		Expect(step("prepare", "ARTIFACT=a", input)).To(BeZero())
		Expect(written("outputs")).To(MatchRegexp(
			`^cache=.*\nsource=.*\nartifact<<\w{32}\n` + name + `\n\w{32}\nreport=.*/reconverge-out/[\w.-]+\n$`))
	},
		Entry(nil, "ARTIFACT=../a\nstatus=0", `\.\./a\nstatus=0`),
		Entry(nil, "SHARD=0\rstatus=0/2", `a-shard-0\rstatus=0`),
	)

	It("lets the runner obey nothing that the program prints", func() {
		script, err := filepath.Abs("../../hack/action")
		Expect(err).NotTo(HaveOccurred())
		cmd := exec.Command(script, "run")
		cmd.Dir = work
		cmd.Env = append(os.Environ(), asProgram+"=1", "PATH="+temp+":"+os.Getenv("PATH"), "GITHUB_OUTPUT=outputs",
			"ARGS=run a\\\n::set-output -- true", "KUBERNETES_VERSION=", "MERGE=false", "SHARD=", "REPORT=out")
		log, _ := cmd.Output()
		Expect(string(log)).To(MatchRegexp(`(?s)^::stop-commands::\w{32}\n.*::set-output.*\n::\w{32}::\n$`))
		Expect(written("outputs")).To(Equal("status=2\n"))
	})

	It("fails a shard on bad input", func() {
		Expect(step("run", "ARGS=run missing.yaml -- true", "SHARD=0/2")).To(Equal(result.ExitBadInput))
	})
})
