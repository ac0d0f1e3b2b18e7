package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("The exec step", func() {
	BeforeEach(func(ctx SpecContext) {
		assets, err := envtest.Assets(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Setenv("PATH", assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	})

	It("has what it changed named as the lost trigger, and its arguments in no report", func() {
		Expect(os.WriteFile(filepath.Join(work, "exec.yaml"), []byte(`
apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: late}
spec:
  steps:
    - apply: `+source+`
    - exec: {command: [kubectl, create, secret, generic, value, --from-literal=k=hunter2]}
  expect: [{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]
`), 0o600)).To(Succeed())
		reconverge(result.ExitFindings, "run", "exec.yaml", "--jobs", "1", "--within", "2s", "--horizon", "1s", "--", quirk, "blind")
		Expect(report("reconverge-out").Findings).To(ConsistOf(HaveField("Message", ContainSubstring("Secret default/value was created at step 2"))))
		Expect(os.ReadFile(filepath.Join(work, "reconverge-out", "report.html"))).NotTo(ContainSubstring("hunter2"))
	})

	It("reaches the run's cluster, and leaves the run unjudged if it fails", func() {
		Expect(os.Mkdir(filepath.Join(work, "scenarios"), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(work, "scenarios", "exec.yaml"), []byte(`
apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: creates}
spec:
  steps:
    - exec: {command: ["false"], ignoreFailure: true}
    - exec:
        command: [sh, -c, 'kubectl create configmap "$NAME" --from-literal "folder=$(basename "$(pwd)")"']
        dir: .
        env: {NAME: made}
  expect:
    - object: {kind: ConfigMap, name: made}
      fields: {data: {folder: scenarios}}
---
apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata: {name: fails}
spec:
  steps:
    - exec: {command: [kubectl, get, configmap, nowhere]}
  expect:
    - {object: {kind: ConfigMap, name: nowhere}, absent: true}
`), 0o600)).To(Succeed())
		output := reconverge(result.ExitInconclusive, "run", "scenarios", "--jobs", "1", "--within", "1s", "--", quirk, "plain")
		Expect(output).To(ContainSubstring("1 passed"))
		Expect(output).To(ContainSubstring("exec.yaml:21: the command ended with"))
	})
})
