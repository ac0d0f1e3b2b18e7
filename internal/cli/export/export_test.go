package export

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
)

func filesIn(dir string) map[string][]byte {
	files := map[string][]byte{}
	Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	})).To(Succeed())
	return files
}

var _ = Describe("Exporting", func() {
	It("has kept scenarios/kuttl/exported current", func() {
		GinkgoT().Chdir("../../../scenarios/kuttl")
		scenarios, err := scenariofile.Load("../apikey/secret-late.yaml")
		Expect(err).NotTo(HaveOccurred())
		suite, err := New(scenarios, Options{Dir: "exported", Command: []string{"../../bin/apikey-controller"}, Seed: 1})
		Expect(err).NotTo(HaveOccurred())
		files := filesIn("exported")
		Expect(files).To(HaveLen(len(suite.Files)), "run make generate")
		for name, content := range suite.Files {
			Expect(string(files[name])).To(Equal(string(content)), "%s is stale: run make generate", name)
		}
	})

	const much = `
  steps:
    - fault: {type: holdWatch, match: {kind: Secret}}
    - restart: {}
    - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  sweep: [kill]
  never: [object: {kind: Secret}]
  baseline: {given: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  expect:
    - {object: {kind: ConfigMap}, cel: "size(objects) > 0"}
    - object: {kind: ConfigMap, name: a}`

	It("names all that kuttl cannot express, with its line", func() {
		_, err := exportSpec(much, Options{})
		for _, text := range []string{
			`s.yaml:6: the step "fault`, `s.yaml:7: the step "restart"`, "s.yaml:9: the sweep", "s.yaml:10: a never rule", "s.yaml:11: the baseline",
			"s.yaml:13: checks of every ConfigMap", "--without baseline,expectations,faults,never,restarts,sweep",
		} {
			Expect(err).To(MatchError(ContainSubstring(text)))
		}
	})

	It("leaves out only what it is told to, and says so", func() {
		suite, err := exportSpec(much, Options{Command: []string{"x"}, Without: []string{"faults", "sweep", "never", "expectations"}})
		Expect(err).NotTo(HaveOccurred())
		Expect(suite.Notes).To(HaveLen(4))
		Expect(suite.Files).To(ContainElements(ContainSubstring("stop TERM"), ContainSubstring("like_baseline"), ContainSubstring("Exported without: faults")))
	})

	It("refuses a case that could not fail", func() {
		_, err := exportSpec("\n  steps: [apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]", Options{})
		Expect(err).To(MatchError(ContainSubstring("could not fail")))
	})

	It("removes the fields that a second version omits", func() {
		suite, err := exportSpec(`
  given: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {old: x, kept: x}}
  steps: [apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {kept: x}}]
  expect: [object: {kind: Secret, name: a}]`, Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(string(suite.Files["cases/s/01-apply-secret-a.yaml"])).To(ContainSubstring("  kept: eA==\n  old: null\n"))
	})

	It("keeps the controller's arguments as text", func() {
		awkward := []string{"it's", `"$HOME"`, "a b;`c`", "two\nlines", "*", ""}
		script, err := commandScript(Options{Dir: GinkgoT().TempDir(), Command: append([]string{"printf", "%s|", "--config={kubeconfig}"}, awkward...)})
		Expect(err).NotTo(HaveOccurred())
		Expect(exec.Command("sh", "-c", "KUBECONFIG='k c'\n"+script).Output()).To(BeEquivalentTo("--config=k c|" + strings.Join(awkward, "|") + "|"))
	})

	It("replaces an earlier export, and nothing else", func() {
		dir := GinkgoT().TempDir()
		first, err := exportSpec(oneStep, Options{Command: []string{"x"}})
		Expect(err).NotTo(HaveOccurred())
		second, err := exportSpec(oneStep, Options{})
		Expect(err).NotTo(HaveOccurred())
		Expect(first.Write(dir)).To(Succeed())
		Expect(os.WriteFile(dir+"/cases/s/notes", []byte("mine"), 0o600)).To(Succeed())
		Expect(second.Write(dir)).To(Succeed())
		Expect(filesIn(dir)).To(And(HaveKey("cases/s/notes"), Not(HaveKey("lib/command.sh"))))

		Expect(os.WriteFile(dir+"/kuttl-test.yaml", []byte("mine"), 0o600)).To(Succeed())
		before := filesIn(dir)
		Expect(first.Write(dir)).To(MatchError(ContainSubstring("kuttl-test.yaml is in the way")))
		Expect(filesIn(dir)).To(Equal(before))
	})
})
