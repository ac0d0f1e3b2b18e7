package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/result"
)

var _ = Describe("A kuttl suite with commands", func() {
	const (
		testSuite  = "apiVersion: kuttl.dev/v1beta1\nkind: TestSuite\ntestDirs: [cases]\n"
		testStep   = "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n"
		testAssert = "apiVersion: kuttl.dev/v1beta1\nkind: TestAssert\n"
	)
	crd := func(kind, plural, scope string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.example.com},
  spec: {group: example.com, scope: ` + scope + `, names: {kind: ` + kind + `, plural: ` + plural + `},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]}}`
	}
	write := func(files map[string]string) {
		for name, content := range files {
			Expect(os.MkdirAll(filepath.Dir(filepath.Join(work, name)), 0o700)).To(Succeed())
			Expect(os.WriteFile(filepath.Join(work, name), []byte(content), 0o600)).To(Succeed())
		}
	}
	BeforeEach(func(ctx SpecContext) {
		assets, err := envtest.Assets(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		GinkgoT().Setenv("PATH", assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	})

	It("may install CRDs, hold unknown fields, and wait for a workload", func() {
		const widget, gadget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n", "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: a}\n"
		write(map[string]string{
			"kuttl-test.yaml": testSuite + "commands: [command: kubectl create -f widgets.yaml]",
			"widgets.yaml":    crd("Widget", "widgets", "Namespaced"),
			"gadgets.yaml":    crd("Gadget", "gadgets", "Cluster"),
			"cases/c/00-install.yaml": testStep + "commands:\n- command: kubectl create -f ../../gadgets.yaml\n" +
				"- script: kubectl create deployment d --image i && kubectl wait deployment/d --for condition=Available --timeout 2m\n" +
				"---\n" + widget + "size: 1\nunknown: 1\n---\n" + gadget + "size: 1\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, unknown: 1}",
			"cases/c/01-change.yaml": gadget + "size: 2\nunknown: 2",
			"cases/c/01-assert.yaml": widget + "size: 1\n---\n" + gadget + "size: 2\n---\n{apiVersion: example.com/v1, kind: Gadget, size: 2}",
		})
		// The controller does not start without its CRD.
		reconverge(result.ExitPassed, "run", ".", "--jobs=1", "--within=1s", "--", "sh", "-c", `kubectl get crd widgets.example.com && exec "$0" plain`, quirk)
	})

	It("fails with a trace when an assert command does, and passes once it succeeds", func() {
		write(map[string]string{
			"kuttl-test.yaml":        testSuite + "namespace: default",
			"cases/c/00-source.yaml": source, "cases/c/01-value.yaml": value,
			"cases/c/01-assert.yaml": testAssert + `commands: [script: 'kubectl get configmap copy -o yaml | grep "length: .[1-9]" || { echo no length; exit 4; }']`,
		})
		reconverge(result.ExitFindings, "run", ".", "--jobs=1", "--within=1s", "--horizon=1s", "--", quirk, "blind")
		found := report("reconverge-out").Findings
		Expect(found).To(ConsistOf(And(
			HaveField("Class", result.LostTrigger),
			HaveField("Message", And(ContainSubstring("c/01-assert.yaml:3"), ContainSubstring("exit status 4"))),
			HaveField("Failing", ContainElement(HaveField("Text", ContainSubstring("no length")))),
		)))
		reconverge(result.ExitPassed, "run", filepath.Join("reconverge-out", found[0].Replay), "--jobs=1", "--out=again", "--", quirk, "plain")
	})
})
