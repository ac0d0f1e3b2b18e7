package project_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const head = "apiVersion: reconverge.dev/v1alpha1\nkind: Config\n"

var _ = Describe("Load", func() {
	It("reads every field, with paths relative to the file", func() {
		dir := layOut(map[string]string{"a": "", "b": "", "sub/c": "", "sub/" + project.FileName: head + `
crds: ../a
manifests: [../a, ../b]
updates: [c]
given: [./c]
webhooks: [c]
command: [bin/manager, --config, conf/x.yaml, 8080, "{port}"]
env: {DEBUG: true, EMPTY: ""}
workloads: manual
within: 45s
jobs: 3
ignore:
  - field: status.lastSync
  - object: {kind: Secret, name: "tls-*", labels: {a: b}}
rules: {clock: off, random: false, edit-kept: fail}
healthy: [{kind: Widget, type: Degraded, status: false}]
final: [{type: Denied, reason: Policy}]
minCoverage: 80%
accept:
  - {id: lost-trigger-secret-930a, reason: Passwords are made once.}
  - {id: lost-trigger-secret-created-late-1a2b3c4d, reason: Known.}
`})
		a, b, c := filepath.Join(dir, "a"), filepath.Join(dir, "b"), []string{filepath.Join(dir, "sub/c")}
		Expect(project.Load(filepath.Join(dir, "sub", project.FileName))).To(Equal(&project.Config{
			APIVersion: scenario.APIVersion, Kind: "Config",
			CRDs: []string{a}, Manifests: []string{a, b}, Updates: c, Given: c, Webhooks: c,
			Command:   []string{filepath.Join(dir, "sub/bin/manager"), "--config", "conf/x.yaml", "8080", "{port}"},
			Env:       map[string]string{"DEBUG": "true", "EMPTY": ""},
			Workloads: "manual", Within: metav1.Duration{Duration: 45 * time.Second}, Jobs: 3,
			Ignore: []scenario.Ignore{
				{Field: "status.lastSync"},
				{Object: &scenario.Ref{Kind: "Secret", Name: "tls-*", Labels: map[string]string{"a": "b"}}},
			},
			Rules:   map[string]scenario.RuleMode{"clock": scenario.RuleOff, "random": scenario.RuleOff, "edit-kept": scenario.RuleFail},
			Healthy: []scenario.KindCondition{{Kind: "Widget", Type: "Degraded", Status: "False"}},
			Final:   []scenario.KindCondition{{Type: "Denied", Reason: "Policy"}}, MinCoverage: new(80.0),
			Accept: []project.Accepted{
				{ID: "lost-trigger-secret-930a", Reason: "Passwords are made once."},
				{ID: "lost-trigger-secret-created-late-1a2b3c4d", Reason: "Known."},
			},
		}))
	})

	It("takes an empty value for none", func() {
		dir := layOut(map[string]string{project.FileName: head + "accept:\n"})
		Expect(project.Load(filepath.Join(dir, project.FileName))).To(Equal(
			&project.Config{APIVersion: scenario.APIVersion, Kind: "Config"}))
	})

	DescribeTable("reads an install, with set as", func(written string, want ...string) {
		GinkgoT().Chdir(layOut(map[string]string{"chart/x": "", "ci.yaml": "", project.FileName: head + "install: chart\nvalues: [ci.yaml]\nset: " + written}))
		Expect(project.Load(project.FileName)).To(And(HaveField("Install", []string{"chart"}), HaveField("Values", []string{"ci.yaml"}), HaveField("Set", want)))
	},
		Entry("a map", `{image.tag: 1.10, hosts: "a,b", debug: yes, gone: null}`, "image.tag=1.10", `hosts=a\,b`, "debug=true", "gone=null"),
		Entry("a list", `["a=1,b=2", c=3]`, "a=1,b=2", "c=3"),
	)

	DescribeTable("keeps a path to a program apart from a name on PATH", func(written string) {
		GinkgoT().Chdir(layOut(map[string]string{project.FileName: head + "command: [" + written + "]"}))
		Expect(project.Load(project.FileName)).To(HaveField("Command", []string{written}))
	}, Entry(nil, "./manager"), Entry(nil, "python3"), Entry(nil, "/opt/manager"))

	It("lets the caller tell a missing file", func() {
		_, err := project.Load(filepath.Join(GinkgoT().TempDir(), project.FileName))
		Expect(err).To(MatchError(fs.ErrNotExist))
		Expect(err).To(BeAssignableToTypeOf(&scenario.Error{}))
	})

	DescribeTable("refuses a mistake, with its line", func(content string, line int, message string) {
		path := filepath.Join(layOut(map[string]string{project.FileName: content}), project.FileName)
		config, err := project.Load(path)
		Expect(config).To(BeNil())
		Expect(err).To(MatchError(ContainSubstring(message)))
		mistake, ok := errors.AsType[*scenario.Error](err)
		Expect(ok).To(BeTrue())
		Expect(mistake.Source).To(Equal(scenario.Source{File: path, Line: line}))
	},
		Entry("an edit with no path", head+"edits:\n- {field: image, skip: true}", 4, "a path such as spec.image"),
		Entry("an edit that says nothing", head+"edits:\n- {field: spec.image}", 4, "exactly one of values and skip"),
		Entry(nil, "# nothing\n", 0, "empty"),
		Entry(nil, "- a\n", 1, "must be a map"),
		Entry(nil, "jobs: 1\n", 1, "needs apiVersion"),
		Entry(nil, "spec: {}\nkind: Scenario\n", 2, "kind must be Config"),
		Entry(nil, "apiVersion: v1\nkind: Config\n", 1, "apiVersion must be reconverge.dev/v1alpha1"),
		Entry(nil, head+"---\njobs: 1\n", 4, "one document"),
		Entry(nil, head+"manifest: [a]\n", 3, `did you mean "manifests"?`),
		Entry(nil, head+"crds:\n  - nowhere\n", 4, "no such file"),
		Entry(nil, head+"crds: [[a]]\n", 3, "must be a path"),
		Entry(nil, head+"command: ./manager --flag\n", 3, "must be a list"),
		Entry(nil, head+"command: []\n", 3, "the program"),
		Entry(nil, head+"command:\n  - manager\n  - {port}\n", 5, "in quotes"),
		Entry(nil, head+"env: [A=b]\n", 3, "must be a map"),
		Entry(nil, head+"env: {A=b: c}\n", 3, "a name in env"),
		Entry(nil, head+"workloads: auto\n", 3, "ready or manual"),
		Entry(nil, head+"within: 10\n", 3, "with a unit"),
		Entry(nil, head+"jobs: 0\n", 3, "1 or more"),
		Entry(nil, head+"ignore:\n  - object: {}\n", 4, "everything"),
		Entry(nil, head+"ignore:\n  - object:\n      kind: v1/Secret\n", 5, "Kind.group"),
		Entry(nil, head+"rules: [clock]\n", 3, "must be a map"),
		Entry(nil, head+"rules:\n  clock: off\n  hartbeat: off\n", 5, `did you mean "heartbeat"?`),
		Entry(nil, head+"rules:\n  clock: on\n", 4, `rule clock must be off or fail, not "on"`),
		Entry(nil, head+"rules:\n  clock: fails\n", 4, `did you mean "fail"?`),
		Entry(nil, head+"rules:\n  clock:\n", 4, "off or fail"),
		Entry(nil, head+"healthy: [Ready]\n", 3, "must be a map (with kind, reason, status, type)"),
		Entry(nil, head+"healthy:\n  - kind: Widget\n", 4, "needs the type"),
		Entry(nil, head+"healthy:\n  - type: Ready=True\n", 4, "a field of its own"),
		Entry(nil, head+"final:\n  - type: Denied\n    status: Ture\n", 5, `did you mean "True"?`),
		Entry(nil, head+"final:\n  - type: Denied\n    reson: a\n", 5, `did you mean "reason"?`),
		Entry(nil, head+"minCoverage: 101\n", 3, "from 0 to 100"),
		Entry(nil, head+"minCoverage: NaN\n", 3, "from 0 to 100"),
		Entry(nil, head+"minCoverage: 0.8\n", 3, "write 80, or 0.8% if"),
		Entry(nil, head+"accept:\n  - id: a\n    reason: ' '\n", 4, "needs a reason"),
		Entry(nil, head+"accept:\n  - reason: a\n", 4, "needs the id"),
		Entry(nil, head+"accept:\n  - {id: a, reason: b}\n  - {id: a, reason: c}\n", 5, "twice"),
	)
})

var _ = It("A scenario gets the project's rules and conditions once, and its own rules hold", func() {
	ready, denied := scenario.KindCondition{Type: "Ready"}, scenario.KindCondition{Type: "Denied"}
	config := project.Config{
		Rules:   map[string]scenario.RuleMode{"clock": scenario.RuleOff, "race": scenario.RuleOff},
		Healthy: []scenario.KindCondition{ready}, Final: []scenario.KindCondition{denied},
	}
	own := scenario.Compare{Rules: map[string]scenario.RuleMode{"race": scenario.RuleFail}, Healthy: []scenario.KindCondition{ready}}
	Expect(config.Extend(own)).To(Equal(scenario.Compare{
		Rules:   map[string]scenario.RuleMode{"clock": scenario.RuleOff, "race": scenario.RuleFail},
		Healthy: config.Healthy, Final: config.Final,
	}))
	Expect(own.Rules).To(HaveLen(1))
	Expect(config.Rules).To(HaveKeyWithValue("race", scenario.RuleOff))
})
