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
		content, err := library.MarshalReplay(s, filepath.Dir(replay))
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
		library = &scenariofile.Library{}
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
})
