package kuttl_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/input/kuttl"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

func TestSuite(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reading kuttl suites")
}

type files map[string]string

const (
	testStep   = "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\n"
	testAssert = "apiVersion: kuttl.dev/v1beta1\nkind: TestAssert\n"
	testSuite  = "apiVersion: kuttl.dev/v1beta1\nkind: TestSuite\ntestDirs: [cases]\n"
)

func configMap(name, rest string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '" + name + "'}\n" + rest + "\n"
}

// write goes to a new folder that holds the files.
func write(all files) {
	GinkgoT().Chdir(GinkgoT().TempDir())
	for name, content := range all {
		Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	}
}

func load(path string, all files) *kuttl.Suite {
	GinkgoHelper()
	write(all)
	Expect(kuttl.Is(path)).To(BeTrue())
	loaded, err := kuttl.Load(scenario.Spec{}, path)
	Expect(err).NotTo(HaveOccurred())
	return loaded
}

var _ = Describe("A kuttl case", func() {
	It("takes its steps in kuttl's order, and warns of what kuttl skips", func() {
		loaded := load("c", files{
			"c/10-again.yaml":     configMap("a", "data: {k: v}") + "---\n" + testStep + "delete: [{apiVersion: v1, kind: Secret, name: s}]\ncommands: [command: 'true']\naply: []",
			"c/2-first.yaml":      "\ufeff" + configMap("a", "") + "---\n",
			"c/2-ASSERT.yaml":     configMap("a", ""),
			"c/3-dir/b.yaml":      configMap("b", ""),
			"c/3-dir/errors.yaml": configMap("z", ""),
			"c/4-typo.yml":        configMap("never", ""),
			"c/5-n.gotmpl.yaml":   configMap("in-{{.Namespace}}", ""),
		})
		Expect(plan.Describe(loaded.Cases[0].Written.Spec.Steps)).To(HaveExactElements(
			"apply ConfigMap kuttl-test/a", HavePrefix("expect"), "apply ConfigMap kuttl-test/b", HavePrefix("expect"), "apply ConfigMap kuttl-test/in-kuttl-test",
			"delete Secret kuttl-test/s", HavePrefix("expect"), "the command at 10-again.yaml:9", "patch ConfigMap kuttl-test/a: data.k"))
		Expect(loaded.Warnings).To(ConsistOf(ContainSubstring("4-typo.yml: the file is skipped"), ContainSubstring(`unknown field "aply"`)))
		orders, _ := plan.Orders(loaded.Cases[0].Reordered, 1)
		Expect(orders).To(HaveLen(6))
	})

	DescribeTable("finds its configuration, and starts no background command", func(path string) {
		loaded := load(path, files{
			"t/kuttl-test.yaml":         testSuite + "namespace: team\ntimeout: 7\nmanifestDirs: [setup]\ncommands: [{command: ./manager, background: true}]",
			"t/setup/deep/given.yml":    configMap("given", ""),
			"t/cases/01-c/00-make.yaml": configMap("a", ""), "t/cases/01-c/00-assert.yaml": configMap("a", ""),
		})
		Expect(loaded.Cases).To(HaveLen(1))
		spec := loaded.Cases[0].Written.Spec
		Expect(plan.Describe(spec.Steps)).To(HaveExactElements("apply ConfigMap team/a"))
		Expect(spec.Given).To(HaveLen(2))
		Expect(spec.Within.Seconds()).To(Equal(7.0))
		Expect(loaded.Warnings).To(ConsistOf(ContainSubstring("kuttl-test.yaml:7: this background command is not run")))
	}, Entry(nil, "t"), Entry(nil, "t/kuttl-test.yaml"), Entry(nil, "t/cases"), Entry(nil, "t/cases/01-c"))

	It("runs the suite's commands before the controller, up to one that may need it", func() {
		spec := load(".", files{
			"kuttl-test.yaml": testSuite + "commands:\n- command: make install\n- command: kubectl wait --for condition=Established crd --all\n" +
				"- command: kubectl wait --for condition=Ready widget/a\n- command: 'true'",
			"cases/c/00-make.yaml": configMap("a", ""),
		}).Cases[0].Written.Spec
		Expect(spec.Setup).To(HaveExactElements(HaveField("Source.Line", 5), HaveField("Source.Line", 6)))
		Expect(spec.Steps).To(HaveExactElements(HaveField("Source.Line", 7), HaveField("Source.Line", 8), HaveField("Apply", HaveLen(1))))
	})

	It("never moves an object before the command that may install its kind", func() {
		const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n"
		orders, _ := plan.Orders(load("c", files{
			"c/00-x.yaml": configMap("a", ""), "c/01-x.yaml": testStep + "commands: [command: make install]\n---\n" + widget + "---\n" + configMap("b", ""),
		}).Cases[0].Reordered, 1)
		Expect(orders).To(HaveLen(2))
	})

	DescribeTable("matches as kuttl does", func(file, content string, passes bool) {
		var cluster []*unstructured.Unstructured
		for _, name := range []string{"a", "b"} {
			cluster = append(cluster, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"k": name},
				"metadata": map[string]any{"namespace": "kuttl-test", "name": name, "finalizers": []any{"x", "y"}, "labels": map[string]any{"name": name}},
			}})
		}
		all := true
		for _, e := range load("c", files{"c/00-" + file + ".yaml": content}).Cases[0].Written.Spec.Expect {
			all = all && expect.Check(e, cluster) == nil
		}
		Expect(all).To(Equal(passes))
	},
		Entry(nil, "assert", configMap("a", "data: {k: a}"), true),
		Entry(nil, "assert", configMap("a", "data: {k: b}"), false),
		Entry(nil, "assert", configMap("", "data: {k: b}"), true),
		Entry(nil, "assert", configMap("", "data: {k: c}"), false),
		Entry(nil, "assert", configMap("a", "data: {other: null}"), false),
		Entry(nil, "assert", "{apiVersion: v1, kind: ConfigMap, metadata: {finalizers: [x]}}", false),
		Entry(nil, "assert", "{apiVersion: v1, kind: ConfigMap, metadata: {labels: {name: a}}, data: {k: a}}", true),
		Entry(nil, "assert", "{apiVersion: v1, kind: ConfigMap, metadata: {labels: {name: a}}, data: {k: b}}", false),
		Entry(nil, "errors", configMap("a", "data: {k: b}"), true),
		Entry(nil, "errors", configMap("", "data: {k: b}"), false),
		Entry(nil, "errors", configMap("a", "list: []"), true),
		Entry(nil, "assert", testAssert+twoRefs+"assertAll: [celExpr: 'one.data.k < two.data.k']", true),
		Entry(nil, "assert", testAssert+twoRefs+"assertAll: [celExpr: 'one.data.k > two.data.k']", false),
		Entry(nil, "assert", testAssert+twoRefs+"assertAny: [celExpr: 'one.missing', celExpr: 'has(two.data)']", true),
	)

	It("splits and expands a command as kuttl does, and keeps variables' values out of the scenario", func() {
		command := `printf %s| 'a; b' $NAMESPACE $$x $TWO "$TWO" pre-${TWO}` + "\n  namespaced: true"
		step := load("c", files{"c/00-x.yaml": testStep + "commands:\n- command: " + command}).Cases[0].Written.Spec.Steps[0]
		shell := exec.Command("sh", step.Exec.Command[1:]...)
		shell.Env = append(os.Environ(), "TWO=1 2")
		Expect(shell.Output()).To(BeEquivalentTo("a; b|kuttl-test|$x|1|2|1 2|pre-1|2|--namespace|kuttl-test|"))
	})

	It("takes the last of two equal keys, and warns", func() {
		Expect(load("c", files{"c/00-a.yaml": configMap("a", "data: {k: a}\ndata: {k: b}"), "c/00-assert.yaml": configMap("a", "")}).Warnings).To(ConsistOf(ContainSubstring(`00-a.yaml:5: duplicate key "data"`)))
	})

	DescribeTable("is refused if kuttl would not run it as meant", func(file, why string) {
		write(files{"c/00-a.yaml": configMap("a", ""), "c/" + file: ""})
		Expect(kuttl.Load(scenario.Spec{}, "c")).Error().To(MatchError(And(ContainSubstring(file), ContainSubstring(why))))
	}, Entry(nil, "chainsaw-test.yaml", "Chainsaw"), Entry(nil, "10-b.yaml.j2", "template"))

	DescribeTable("is refused with file and line", func(content, message string) {
		write(files{"c/00-x.yaml": content})
		_, err := kuttl.Load(scenario.Spec{}, "c")
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, testStep+"kubeconfig: other", "00-x.yaml:1: kubeconfig and context are not supported"),
		Entry(nil, testStep+"apply: [https://example.com/a.yaml]", "00-x.yaml:3: a URL"),
		Entry(nil, testStep+"apply: [missing.yaml]", "00-x.yaml:3: there is no"),
		Entry(nil, testStep+"commands: [{command: a, script: b}]", "00-x.yaml:3: a command takes either"),
		Entry(nil, testStep+"commands: oops", "00-x.yaml:1: a field of the TestStep has the wrong type"),
		Entry(nil, testStep+"---\n"+testStep, "00-x.yaml:4: a step takes one TestStep"),
		Entry(nil, testAssert, "00-x.yaml:1: kuttl takes no TestAssert here"),
	)

	It("is not mistaken for a folder of numbered manifests", func() {
		Expect(kuttl.Is("../../../fixtures/apikey")).To(BeFalse())
	})
})

const twoRefs = "resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: a, ref: one}, {apiVersion: v1, kind: ConfigMap, name: b, ref: two}]\n"
