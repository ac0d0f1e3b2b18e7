package export

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
)

func TestExport(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Export to kuttl")
}

// exportSpec exports a scenario whose spec begins on line 5 of s.yaml.
func exportSpec(spec string, options Options) (*Suite, error) {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "s.yaml")
	Expect(os.WriteFile(file, []byte("apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\nmetadata: {name: s}\nspec:"+spec), 0o600)).To(Succeed())
	scenarios, err := scenariofile.Load(file)
	Expect(err).NotTo(HaveOccurred())
	return New(scenarios, options)
}

const oneStep = `
  steps: [apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]
  expect: [object: {kind: ConfigMap, name: a}]`
