package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func chartFolder() string {
	GinkgoHelper()
	path, err := filepath.Abs("../../fixtures/install/chart")
	Expect(err).NotTo(HaveOccurred())
	return path
}

var _ = Describe("An install", func() {
	BeforeEach(func() {
		Expect(os.CopyFS(work, os.DirFS(filepath.Dir(chartFolder())))).To(Succeed())
	})

	It("is found by init, and explained by doctor without its secrets", func() {
		Expect(reconverge(result.ExitPassed, "init", "--", "bin/greeter")).To(ContainSubstring("give --manifests"))
		Expect(written("reconverge.yaml")).To(ContainSubstring("install: [chart]"))
		output := reconverge(result.ExitBadInput, "doctor", "--set=password=pw-71c3e9a0")
		for _, part := range []string{
			"FAIL settings: cannot run the controller", "ok   install: the container greeter/controller", "service account: greeter-system/greeter",
			"--password=[redacted]", "tls at /tls", "webhooks on port 10250", "note install: Certificate greeter-system/greeter is left out",
		} {
			Expect(output).To(ContainSubstring(part))
		}
	})

	DescribeTable("is refused before anything starts", func(message string, flags ...string) {
		args := append(append([]string{"explore", "--manifests=samples"}, flags...), "--", quirk)
		Expect(reconverge(result.ExitBadInput, args...)).To(And(MatchRegexp(message), Not(ContainSubstring("s3cr3t"))))
		Expect(filepath.Join(work, "reconverge-out")).NotTo(BeADirectory())
	},
		Entry("if its chart does not render", `chart/templates/deployment.yaml:\d+: .*word must not be empty`, "--install=chart", "--set=word="),
		Entry("with a --set that is no assignment", `--set number 2 is not KEY=VALUE`, "--install=chart", "--set=a=b", "--set=password=x,s3cr3t"),
		Entry("with no Deployment", `samples/request.yaml: the install holds no Deployment`, "--install=samples"),
		Entry("with an unknown container", `no container "manager"; it has greeter/controller`, "--install=chart", "--container=manager"),
		Entry("with values and no chart", `--values and --set are for a Helm chart`, "--install=samples", "--set=a=b"),
		Entry("if a chart is given as manifests", `chart: it is a Helm chart`, "--crds=chart"),
		Entry("with a sandbox's mode after a space", `--sandbox=open`, "--install=chart", "--sandbox", "open"),
		Entry("beside --deploy", `either --install`, "--install=chart", "--deploy=chart"),
	)

	It("is refused at the line of a field of the wrong type", func() {
		file := testobj.File("operator.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec:\n  replicas: \"1\"\n")
		Expect(reconverge(result.ExitBadInput, "explore", "--manifests=samples", "--install", file, "--", quirk)).To(MatchRegexp(`operator.yaml:5: .*spec.replicas must be a whole number`))
	})

	It("cannot be exported to kuttl", func() {
		file := testobj.ScenarioFile("\n install: " + filepath.Join(work, "samples") + "\n workloads: real\n steps: [restart]")
		Expect(reconverge(result.ExitBadInput, "export", "kuttl", file, "--out=suite", "--", quirk)).
			To(And(ContainSubstring("the install: kuttl"), ContainSubstring("real workloads")))
	})
})
