package edits_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestEdits(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Edits")
}

func parse(text string) (value map[string]any) {
	GinkgoHelper()
	Expect(yaml.Unmarshal([]byte("---\n"+text), &value)).To(Succeed())
	return value
}

func withSpec(schema map[string]any) map[string]any {
	return map[string]any{"properties": map[string]any{"spec": schema}}
}

// sampleOf takes the properties of a spec's schema, and the spec.
func sampleOf(properties, spec string, options edits.Options) *edits.Sample {
	obj := testobj.Parse(`{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {` + spec + `}}`)
	options.Seed = max(options.Seed, 1)
	return edits.New(obj, withSpec(parse(`{type: object, properties: {`+properties+`}}`)), options)
}

func field(s *edits.Sample, path string) *edits.Field {
	GinkgoHelper()
	for _, f := range s.Fields {
		if f.Path.String() == path {
			return f
		}
	}
	Fail("there is no field " + path)
	return nil
}
