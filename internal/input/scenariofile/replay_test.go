package scenariofile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func TestScenarioFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scenario files")
}

var _ = Describe("A replay file", func() {
	const replay = "out/replays/r.yaml"
	write := func(path, content string) {
		GinkgoHelper()
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	}
	crd := func(kind, marker string) string {
		return fmt.Sprintf("---\n{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.x.dev, labels: {marker: %[3]s}},"+
			" spec: {group: x.dev, names: {kind: %[1]s, plural: %[2]ss}}}\n", kind, strings.ToLower(kind), marker)
	}
	var secrets *redact.Masker
	load := func(path string) *scenario.Scenario {
		GinkgoHelper()
		loaded, err := scenariofile.Load(path)
		Expect(err).NotTo(HaveOccurred())
		return loaded[0]
	}
	// whole is a scenario with every object inline.
	whole := func(s *scenario.Scenario) string {
		GinkgoHelper()
		s.Metadata.Annotations = nil
		content, err := scenariofile.Marshal(s)
		Expect(err).NotTo(HaveOccurred())
		return string(content)
	}
	save := func(library *scenariofile.Library, s *scenario.Scenario) string {
		GinkgoHelper()
		content, err := library.MarshalReplay(s, filepath.Dir(replay), secrets)
		Expect(err).NotTo(HaveOccurred())
		write(replay, string(content))
		return string(content)
	}

	var library *scenariofile.Library
	var original *scenario.Scenario
	BeforeEach(func() {
		GinkgoT().Chdir(GinkgoT().TempDir())
		write("config/crds.yaml", crd("Widget", "first")+crd("Gadget", "first")+crd("Gizmo", "first"))
		write("sample.yaml", "{apiVersion: x.dev/v1, kind: Widget, metadata: {name: demo}, spec: {size: 3}}")
		write("s.yaml", "apiVersion: "+scenario.APIVersion+"\nkind: Scenario\nmetadata: {name: s}\n"+
			"spec: {crds: config, steps: [apply: sample.yaml], baseline: {steps: [apply: sample.yaml]}}")
		library, secrets = &scenariofile.Library{}, &redact.Masker{}
		loaded, err := library.Load(scenario.Spec{}, "s.yaml")
		Expect(err).NotTo(HaveOccurred())
		original = loaded[0]
	})

	It("follows the project's CRDs, and holds once the objects that it is about", func() {
		content := save(library, original)
		Expect(content).To(ContainSubstring("- ../../config\n"))
		Expect(strings.Count(content, "size: 3")).To(Equal(1))
		Expect(whole(load(replay))).To(Equal(whole(original)))

		write("config/crds.yaml", crd("Widget", "second"))
		Expect(os.Remove("sample.yaml")).To(Succeed())
		Expect(whole(load(replay))).To(And(ContainSubstring("marker: second"), ContainSubstring("size: 3")))
	})

	It("keeps a CRD that comes late out of the set-up", func() {
		spec := &original.Spec
		spec.CRDs, spec.Steps = spec.CRDs[1:], append([]scenario.Step{{Apply: spec.CRDs[:1]}}, spec.Steps...)
		Expect(save(library, original)).NotTo(ContainSubstring("marker"))
		Expect(whole(load(replay))).To(Equal(whole(original)))

		write("config/crds.yaml", crd("Gadget", "second"))
		Expect(scenariofile.Load(replay)).Error().To(MatchError(MatchRegexp(`r\.yaml:\d+: .*has no CustomResourceDefinition/widgets\.x\.dev`)))
	})

	It("finds its project from any folder of it, and says what to do where it cannot", func() {
		content := save(library, original)
		write("test/e2e/replays/r.yaml", content)
		moved, err := filepath.Abs("test/e2e/replays/r.yaml")
		Expect(err).NotTo(HaveOccurred())

		GinkgoT().Chdir(GinkgoT().TempDir())
		Expect(whole(load(moved))).To(Equal(whole(original)))
		write(replay, content)
		Expect(scenariofile.Load(replay)).Error().To(MatchError(MatchRegexp(`r\.yaml:\d+: .*--self-contained`)))
	})

	It("needs no project if it is self-contained", func() {
		save(nil, original)
		Expect(os.RemoveAll("config")).To(Succeed())
		Expect(whole(load(replay))).To(Equal(whole(original)))
	})

	Context("with secret values", func() {
		const token, encoded = "s3cr3tT0ken", "czNjcjN0VDBrZW4="
		const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {token: " + token + "}}"
		read := func(spec string) *scenario.Scenario {
			GinkgoHelper()
			write("s.yaml", "apiVersion: "+scenario.APIVersion+"\nkind: Scenario\nmetadata: {name: s}\nspec: "+spec)
			loaded, err := library.Load(scenario.Spec{}, "s.yaml")
			Expect(err).NotTo(HaveOccurred())
			return loaded[0]
		}
		// roundTrip also saves the replay of the replay, which must not depend on the file that it replaces.
		roundTrip := func(s *scenario.Scenario) {
			GinkgoHelper()
			want := whole(s)
			for range 2 {
				Expect(save(library, s)).NotTo(Or(ContainSubstring(token), ContainSubstring(encoded)))
				library = &scenariofile.Library{Render: library.Render, Set: library.Set}
				loaded, err := library.Load(scenario.Spec{}, replay)
				Expect(err).NotTo(HaveOccurred())
				s = loaded[0]
				Expect(whole(s)).To(Equal(want))
			}
		}
		BeforeEach(func() {
			values := redact.Values{}
			values.LearnVariable("TOKEN", token)
			secrets.Add(values)
			write("secret.yaml", secret)
			write("built/kustomization.yaml", "secretGenerator: [{name: db, literals: [token="+token+"]}]")
			write("chart/Chart.yaml", "")
			library.Render = func(_ string, _, set []string, _ scenariofile.Target) (scenario.Objects, error) {
				_, value, _ := strings.Cut(strings.Join(set, ""), "token=")
				write("rendered.yaml", strings.Replace(secret, token, value, 1))
				return scenariofile.LoadObjects("rendered.yaml")
			}
		})

		DescribeTable("refers to them, and reads back the same", func(spec string) { roundTrip(read(spec)) },
			Entry("in a manifest", "{given: secret.yaml, steps: [apply: secret.yaml]}"),
			Entry("in a kustomization, as base64", "{steps: [apply: built]}"),
			Entry("in two versions of an inline Secret",
				"{steps: [apply: "+strings.Replace(secret, token, token+"x", 1)+", apply: "+secret+"]}"),
			Entry("in a patch",
				"{steps: [patch: {object: {kind: Secret, name: db}, merge: {data: {k: "+encoded+"}}}]}"),
			Entry("in a command", "{steps: [exec: {command: [login, --with="+token+"], env: {T: "+token+"}}]}"),
			Entry("in an expectation",
				`{steps: [restart], expect: [{object: {kind: Pod}, cel: 'self.x == "`+token+`"'}]}`),
			Entry("in a scenario's chart", "{install: [{path: chart, set: [token="+token+"]}], steps: [restart]}"),
		)

		It("refers to one in a text that an edit has changed", func() {
			s := read("{steps: [apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}," +
				" data: {k: 'a=" + token + "'}}]}")
			s.Spec.Steps[0].Apply[0].Object["data"] = map[string]any{"k": "a=" + token + " changed"}
			roundTrip(s)
		})

		It("asks again for one of the command line", func() {
			s, set := read("{steps: [restart]}"), []string{"list={a,b},token=" + token}
			var err error
			s.Spec.Install, err = library.LoadChart("chart", nil, set, scenariofile.Target{})
			Expect(err).NotTo(HaveOccurred())
			Expect(save(library, s)).To(ContainSubstring(`set: ['list={a,b}', token]`))
			Expect(library.Withheld()).To(ConsistOf("token"))
			Expect(library.Load(scenario.Spec{}, replay)).Error().To(MatchError(ContainSubstring("--set token=VALUE")))
			library.Set = set
			roundTrip(s)
		})

		It("asks for a variable in place of a pipe", func() {
			out, in, err := os.Pipe()
			Expect(err).NotTo(HaveOccurred())
			defer out.Close()
			Expect(in.WriteString(secret)).To(BeNumerically(">", 0))
			Expect(in.Close()).To(Succeed())
			s := read(fmt.Sprintf("{steps: [apply: /dev/fd/%d]}", out.Fd()))
			save(library, s)
			const variable = "RECONVERGE_SECRET_DB_STRINGDATA_TOKEN"
			Expect(scenariofile.Load(replay)).Error().To(MatchError(ContainSubstring("export it as " + variable)))
			GinkgoT().Setenv(variable, token)
			roundTrip(s)
		})

		It("says which file has lost one", func() {
			save(library, read("{steps: [apply: secret.yaml]}"))
			write("secret.yaml", strings.Replace(secret, "token:", "other:", 1))
			Expect(scenariofile.Load(replay)).Error().
				To(MatchError(ContainSubstring("has no Secret/db stringData.token")))
		})

		It("holds them if it is self-contained", func() {
			Expect(save(nil, read("{steps: [apply: secret.yaml]}"))).To(ContainSubstring(token))
		})
	})
})
