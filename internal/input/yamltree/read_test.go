package yamltree_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return text
}

var _ = Describe("Parse", func() {
	It("reads values as Kubernetes does", func() {
		values := append(strings.Fields(`yes No on OFF y 'yes' "no" True tRue ~ null 0644 0o17 0x1F 089 1_000 +1 1.0 1.50 1e3 1e30 .5 -0
			9007199254740993 18446744073709551615 2024-01-02 2024-01-02T03:04:05Z 1:30 500m 1.2.3 = !custom [] {}`),
			"!!str 1", "!!float 1", "!!binary aGk=", "|\n  yes\n", "{1: a, on: b, 1.5: c}", "[&a {k: 1, j: 1}, {<<: *a, k: 2}, {<<: [{j: 3}, *a]}]")
		for _, value := range values {
			data := []byte("v: " + value)
			var want map[string]any
			Expect(kyaml.Unmarshal(data, &want)).To(Succeed(), value)
			documents, err := yamltree.Parse("f", data)
			Expect(err).NotTo(HaveOccurred(), value)
			Expect(documents[0].Plain()).To(Equal(want), value)
		}
	})

	DescribeTable("refuses", func(text, want string) {
		_, err := yamltree.Parse("f", []byte(text))
		Expect(err).To(MatchError(MatchRegexp(want)))
		Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	},
		Entry("a duplicate key", "a: 1\nb: 2\na: 3", `^f:3: duplicate key "a", first on line 1`),
		Entry("a tab", "a:\n\tb: 1", "^f:2: .*not tabs"),
		Entry("an open list", "a: 1\nb: 2\nc: [1, 2\n", "^f:3: not valid YAML"),
		Entry("bad indentation", "a:\n    b: 1\n  c: 2", "^f:3: .*check the indentation"),
		Entry("a password that reads as an alias", "a: 1\nb: *hunter2", "^f:2: .*starts with \\* in quotes"),
		Entry("a password that does not fit its tag", "a: 1\nb: !!int hunter2", "^f:2: .*tag"),
		Entry("a template", "a: 1\nb: {{ .Values.x }}", "^f:2: a key must be text"),
		Entry("Latin-1", "a: 1\nb: caf\xe9 x\n", "^f:2: .*UTF-8"),
		Entry("a no-break space", "a: 1\nb:\u00a02\nc: 3", "^f:2: .*no-break space"),
		Entry("a Markdown fence", "```yaml\na: 1\n```", "^f:1: .*Markdown"),
		Entry("a comment above JSON", "// exported\n{\n\"a\": 1}", "^f:1: .*starts with #"),
		Entry("infinity", "a: .inf", "^f:1: JSON has no infinity"),
		Entry("a merge of text", "a: {<<: b}", "^f:1: << merges maps"),
		Entry("a circular alias", "a: &a [*a]", "^f:1: an alias refers to a value that holds it"),
		Entry("an alias bomb", aliasBomb(), "aliases expand past the limit"),
		Entry("deep nesting", strings.Repeat("[", 300)+strings.Repeat("]", 300), "^f:1: .*deeper than the limit of 200"),
		Entry("very deep nesting", strings.Repeat("[", 100_000), "^f:1: .*deeper than the limit of 200"),
	)

	It("refuses a file past the limit of size", func() {
		file := filepath.Join(GinkgoT().TempDir(), "big.yaml")
		Expect(os.WriteFile(file, nil, 0o600)).To(Succeed())
		Expect(os.Truncate(file, yamltree.MaxBytes+1)).To(Succeed())
		Expect(yamltree.ReadFile(file)).Error().To(MatchError(ContainSubstring("larger than the limit of 64 MiB")))
	})
})
