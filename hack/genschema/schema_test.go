package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/harness/scenario"
)

const repository = "../.."

func read(path string) []byte {
	GinkgoHelper()
	data, err := os.ReadFile(filepath.Join(repository, path))
	Expect(err).NotTo(HaveOccurred())
	return data
}

func withHeader(spec string) string {
	return "apiVersion: reconverge.dev/v1alpha1\nkind: Scenario\nmetadata: {name: example}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ")
}

func examples() (all []string) {
	for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(read("docs/scenarios.md"))+string(read("docs/faults.md")), -1) {
		if !strings.HasPrefix(match[1], "apiVersion:") {
			match[1] = withHeader(match[1])
		}
		all = append(all, match[1])
	}
	return all
}

var _ = Describe("the published schema", func() {
	var (
		published jsonschema.Schema
		validate  func(document string) error
	)
	BeforeEach(func() {
		Expect(json.Unmarshal(read(schemaFile), &published)).To(Succeed())
		resolved, err := published.Resolve(nil)
		Expect(err).NotTo(HaveOccurred())
		validate = func(document string) error {
			var value any
			Expect(yaml.Unmarshal([]byte(document), &value)).To(Succeed())
			return resolved.Validate(value)
		}
	})

	It("is current", func() {
		Expect(generate(repository)).To(MatchJSON(read(schemaFile)), "run: go generate ./hack/genschema")
	})

	It("accepts every example in the manual, which also loads, and what Marshal makes of it", func() {
		folder := GinkgoT().TempDir()
		Expect(os.CopyFS(folder, os.DirFS("testdata"))).To(Succeed())
		Expect(len(examples())).To(BeNumerically(">", 15))
		for i, example := range examples() {
			Expect(validate(example)).To(Succeed(), example)
			file := filepath.Join(folder, fmt.Sprintf("example-%d.yaml", i))
			Expect(os.WriteFile(file, []byte(example), 0o600)).To(Succeed())
			loaded, err := scenario.Load(file)
			Expect(err).NotTo(HaveOccurred(), example)
			written, err := loaded[0].Marshal()
			Expect(err).NotTo(HaveOccurred())
			Expect(validate(string(written))).To(Succeed(), string(written))
		}
	})

	It("has no field without an example in the manual", func() {
		text := strings.Join(examples(), "\n")
		for name, definition := range published.Definitions {
			for _, form := range append(definition.AnyOf, definition) {
				for field := range form.Properties {
					Expect(regexp.MustCompile(`\b`+field+`:`).MatchString(text)).To(BeTrue(), "No YAML block of scenarios.md or faults.md has %s.%s", name, field)
				}
			}
		}
	})

	DescribeTable("rejects", func(spec string) { Expect(validate(withHeader(spec))).NotTo(Succeed()) },
		Entry("an unknown field", "stepz: []"),
		Entry("two actions", "steps: [{apply: a.yaml, restart: {}}]"),
		Entry("no action", "steps: [{name: a}]"),
		Entry("a duration without a unit", "within: '10'"),
		Entry("an unknown fault", "steps: [{fault: {type: gremlin}}]"),
		Entry("an unknown experiment", "steps: [{experiment: {type: gremlin}}]"),
		Entry("an unknown sweep", "sweep: [all]"),
		Entry("a condition without a type", "expect: [{object: {kind: A}, condition: {reason: B}}]"),
	)
})
