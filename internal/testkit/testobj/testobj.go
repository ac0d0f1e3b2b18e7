// Package testobj makes objects and scenarios from YAML, for tests.
package testobj

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Parse returns the object that a YAML text describes. Its apiVersion defaults to v1.
func Parse(text string) *unstructured.Unstructured {
	ginkgo.GinkgoHelper()
	obj := &unstructured.Unstructured{}
	gomega.Expect(yaml.Unmarshal([]byte(text), obj)).To(gomega.Succeed())
	if obj.GetAPIVersion() == "" {
		kind := obj.GetKind()
		obj.SetAPIVersion("v1")
		obj.SetKind(kind)
	}
	return obj
}

// Objects parses each text as a scenario's object.
func Objects(texts ...string) (objects scenario.Objects) {
	ginkgo.GinkgoHelper()
	for _, text := range texts {
		objects = append(objects, scenario.Object{Unstructured: Parse(text)})
	}
	return objects
}

// File writes a temporary file, with tabs turned into indentation, and returns its path.
func File(name, text string) string {
	ginkgo.GinkgoHelper()
	path := filepath.Join(ginkgo.GinkgoT().TempDir(), name)
	gomega.Expect(os.WriteFile(path, []byte(strings.ReplaceAll(text, "\t", "  ")), 0o600)).To(gomega.Succeed())
	return path
}

// ScenarioFile writes a scenario with the given spec, whose lines start at line 5 and are indented.
func ScenarioFile(spec string) string {
	ginkgo.GinkgoHelper()
	return File("scenario.yaml", "apiVersion: "+scenario.APIVersion+"\nkind: Scenario\nmetadata: {name: test}\nspec:"+spec)
}

// Load loads the one scenario in a file.
func Load(path string) *scenario.Scenario {
	ginkgo.GinkgoHelper()
	scenarios, err := scenariofile.Load(path)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return scenarios[0]
}

// Scenario loads a scenario with the given spec.
func Scenario(spec string) *scenario.Scenario {
	ginkgo.GinkgoHelper()
	return Load(ScenarioFile(spec))
}
