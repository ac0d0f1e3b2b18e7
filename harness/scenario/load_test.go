package scenario_test

import (
	"encoding/binary"
	"os"
	"strings"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/harness/scenario"
)

func named(name string) string {
	return strings.Replace(header, "name: s", "name: "+name, 1) + "  steps: [restart]\n"
}

var _ = Describe("Load", func() {
	It("resolves paths beside the file, and sets every source", func() {
		write(files{
			"in/s.yaml": header + "  externals:\n  - {name: db, command: [db]}\n  steps:\n  - anyOrder:\n    - apply: ../m.yaml\n" +
				"    - apply: " + configMap("c") + "\n  - exec: {command: [ls], dir: sub}\n  expect:\n  - object: {kind: A}\n",
			"m.yaml": configMap("a") + "\n---\n" + configMap("b"),
		})
		loaded, err := scenario.Load("in")
		Expect(err).NotTo(HaveOccurred())
		spec := loaded[0].Spec
		items := spec.Steps[0].AnyOrder
		Expect([]scenario.Source{
			loaded[0].Source, spec.Externals[0].Source, items[0].Source, items[0].Apply[1].Source, items[1].Apply[0].Source, spec.Expect[0].Source,
		}).To(Equal([]scenario.Source{
			{File: "in/s.yaml", Line: 1}, {File: "in/s.yaml", Line: 6}, {File: "in/s.yaml", Line: 9},
			{File: "m.yaml", Line: 3}, {File: "in/s.yaml", Line: 10}, {File: "in/s.yaml", Line: 13},
		}))
		Expect(spec.Steps[1].Exec.Dir).To(MatchRegexp(`^/.*/in/sub$`))
	})

	It("reads folders in name order, passes over the rest, and takes a repeat once", func() {
		write(files{
			"d/b.yml": named("b1") + "---\n" + named("b2"), "d/a/z.yaml": named("a"), "d/c.yaml": named("a"), "other/o.yaml": named("linked"),
			"d/manifest.yaml": configMap("m"), "d/empty.yaml": "# nothing", "d/README.md": "{{", "d/.hidden/x.yaml": "{{",
			"d/kustomization.yaml": "resources: []", "d/patch.yaml": "[{op: remove, path: /a}]",
			"d/report.json":  `{"apiVersion": "reconverge.dev/v1alpha1", "summary": {}}`,
			"d/foreign.yaml": "{apiVersion: example.com/v1, kind: Scenario, spec: {actors: []}}",
			"d/task.yaml":    "{apiVersion: tekton.dev/v1, kind: Task, spec: {steps: []}}",
			"d/widget.yaml":  "{apiVersion: test.reconverge.dev/v1, kind: Widget}",
		})
		Expect(os.Symlink("..", "d/a/loop")).To(Succeed())
		Expect(os.Symlink("../other", "d/link")).To(Succeed())
		Expect(scenario.Load("d", "d/b.yml")).To(HaveExactElements(
			HaveField("Metadata.Name", "a"), HaveField("Metadata.Name", "b1"), HaveField("Metadata.Name", "b2"), HaveField("Metadata.Name", "linked")))
	})

	DescribeTable("does not pass over", func(old, replacement, line, words string) {
		write(files{"d/a.yaml": named("a"), "d/b.yaml": strings.Replace(named("b"), old, replacement, 1)})
		_, err := scenario.Load("d")
		expectMistake(err, "d/b.yaml:"+line, words)
	},
		Entry("a misspelt kind", "Scenario", "Senario", "2", `kind must be Scenario, not "Senario"`),
		Entry("another kind", "Scenario", "Test", "2", "kind must be Scenario"),
		Entry("a misspelt group", "reconverge.dev", "reconverge.io", "1", "apiVersion must be"),
		Entry("another version", "v1alpha1", "v1", "1", "apiVersion must be"),
		Entry("a misspelt key", "apiVersion", "apiversion", "1", `did you mean "apiVersion"?`),
		Entry("no header", "apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\n", "", "1", "apiVersion must be"),
		Entry("a broken file", "[restart]", "[restart", "5", "not valid YAML"),
		Entry("a manifest beside a scenario", "[restart]", "[restart]\n---\n"+configMap("m"), "7", "this is a ConfigMap"),
		Entry("two scenarios of one name", "{name: b}", "{name: a, description: d}", "1", "taken by a different scenario, at d/a.yaml:1"),
	)

	It("keeps keys as they were written, outside manifests", func() {
		steps := mustLoad(header + "  externals: [{name: db, command: [db]}]\n" +
			"  steps: [{exec: {command: [a], env: {N: 1}}}, {call: {external: db, path: /, body: {x: 1, y: 2}}}]").Spec.Steps
		Expect(steps[0].Exec.Env).To(Equal(map[string]string{"N": "1"}))
		Expect(steps[1].Call.Body).To(HaveKeyWithValue("y", int64(2)))
	})

	It("refuses a path without scenarios", func() {
		write(files{"d/m.yaml": configMap("m"), "s.yaml": named("s")})
		_, err := scenario.Load("s.yaml", "d")
		expectMistake(err, "d", "no scenario found")
		_, err = scenario.Load("gone")
		expectMistake(err, "gone", "no such file")
	})

	clean := header + "  steps:\n  - restart: {}\n  - exec: {command: [sleep, '1.0', 'no']}\n" +
		"  - delete: {object: {kind: A}}\n  expect:\n  - object: {kind: A}\n    condition: {type: Ready, status: 'True'}\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	asJSON, _ := yaml.YAMLToJSON([]byte(clean))
	asUTF16, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))

	DescribeTable("gives the same scenario for", func(text string) {
		Expect(text).NotTo(Equal(clean))
		Expect(withoutSources(mustLoad(text))).To(Equal(withoutSources(mustLoad(clean))))
	},
		Entry("a byte order mark", "\ufeff"+clean),
		Entry("UTF-16", string(asUTF16)),
		Entry("CRLF", replace("\n", "\r\n")),
		Entry("comments and empty documents", "# one\n---\n---\n"+replace("\n", " # two\n")+"---\n"),
		Entry("JSON", string(asJSON)),
		Entry("an empty description", replace("{name: s}", "{name: s, description: null}")),
		Entry("no quotes", replace("'", "")),
		Entry("a status of true", replace("'True'", "true")),
		Entry("an action without a value", replace("restart: {}", "restart:")),
		Entry("a bare word", replace("restart: {}", "restart")),
		Entry("a bare reference", replace("{object: {kind: A}}", "{kind: A}")),
		Entry("a lone expectation", replace("  - object", "    object")),
		Entry("an anchor and a merge key", replace("{object: {kind: A}}", "{object: &a {kind: A}}", "- object: {kind: A}", "- object: {<<: *a}")),
	)
})
