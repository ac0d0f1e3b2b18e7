package install_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

func TestInstall(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "install")
}

// objects gives each manifest a line of its own in all.yaml.
func objects(manifests ...string) (all scenario.Objects) {
	GinkgoHelper()
	for i, text := range manifests {
		obj := &unstructured.Unstructured{}
		Expect(obj.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(text))))).To(Succeed())
		all = append(all, scenario.Object{Unstructured: obj, Source: scenario.Source{File: "all.yaml", Line: i + 1}})
	}
	return all
}

// deployment takes the fields of its Pod's spec.
func deployment(name, pod string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `, namespace: ops},
  spec: {template: {metadata: {labels: {app: ` + name + `}}, spec: {` + pod + `}}}}`
}

var operator = deployment("operator", "containers: [{name: main}]")

// normalized also holds that a second time changes nothing, and that the first left its argument alone.
func normalized(spec scenario.Spec) (scenario.Spec, []string) {
	GinkgoHelper()
	before := must(yaml.Marshal(spec))
	once, notes, err := install.Normalize(spec)
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Marshal(spec)).To(Equal(before))
	twice, _, err := install.Normalize(once)
	Expect(err).NotTo(HaveOccurred())
	Expect(yaml.Marshal(twice)).To(MatchYAML(must(yaml.Marshal(once))))
	var texts []string
	for _, note := range notes {
		texts = append(texts, note.Text)
	}
	return once, texts
}

func installOf(manifests ...string) scenario.Spec {
	return scenario.Spec{Install: objects(manifests...)}
}

func names(all scenario.Objects) (keys []string) {
	for _, obj := range all {
		keys = append(keys, obj.GetKind()+" "+obj.GetName())
	}
	return keys
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
