package yamltree_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

var _ = Describe("A file past the limits", func() {
	const (
		objects = "more objects than the limit of 20000"
		values  = "more values than the limit of 2000000"
	)

	DescribeTable("is refused before it is parsed", func(head, item string, times int, want string) {
		data := []byte(head + strings.Repeat(item, times))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := yamltree.Parse("f", data)
		runtime.ReadMemStats(&after)
		Expect(err).To(MatchError(MatchRegexp(want)))
		Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 1<<20))
	},
		Entry("as documents", "", "---\nkind: A\nmetadata:\n  name: a\n", 100_000, "^f:80003: .*"+objects),
		Entry("as documents in brackets", "", "--- {kind: A, metadata: {name: a}}\n", 100_000, "^f:20001: .*"+objects),
		Entry("as a List", "kind: List\nitems:\n", "- kind: A\n  metadata: {name: a}\n  spec:\n    template:\n      metadata: {}\n", 100_000, objects),
		Entry("as JSON on one line", `{"items":[`, `{"kind":"A","metadata":{"name":"a"}},`, 100_000, "^f:1: .*"+objects),
		Entry("in a scenario", "metadata: {name: s}\r\nspec:\r\n  steps:\r\n", "  - apply: {kind: A, metadata: {name: a}}\r\n", 100_000, objects),
		Entry("as steps", "steps:\n", "- wait: 1s\n", 1_000_000, values),
		Entry("as numbers", "a: |\n  it's [\nb: [", "1,", 2_000_000, values),
		Entry("as empty documents", "", "---\n", 2_000_001, values),
	)

	It("is not one that has as many objects as it may, with templates in each", func() {
		Expect(yamltree.Parse("f", []byte(strings.Repeat("--- {metadata: , t: [metadata: , metadata: ]}\n", yamltree.MaxObjects)))).To(HaveLen(yamltree.MaxObjects))
	})

	It("is told by its structure, whatever its text holds", func() {
		pieces := []string{"metadata: ", "- ", "[", "{", "]", ",", "'", `"`, `\`, " #", "a", "---", "|"}
		forms := []func(string) string{
			func(text string) string { return fmt.Sprintf("%q", text) },
			func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" },
			func(text string) string { return "|\n  a\n\n  " + text + "\n   " + text },
			func(text string) string { return "&x !!str >-\n  " + text },
			func(text string) string { return "a # " + text },
			func(text string) string { return "a\n  " + strings.NewReplacer(": ", "", "#", "").Replace(text) },
			func(text string) string { return fmt.Sprintf("[a, %q]", text) },
		}
		random := rand.New(rand.NewPCG(1, 2))
		rest := strings.Repeat("metadata:\n---\n", yamltree.MaxObjects+1)
		for range 200 {
			var text string
			for range 6 {
				text += pieces[random.IntN(len(pieces))]
			}
			head := "v: " + forms[random.IntN(len(forms))](text) + "\n"
			Expect(yamltree.Parse("f", []byte(head))).To(HaveLen(1), head)
			line := strings.Count(head, "\n") + 2*yamltree.MaxObjects + 1
			Expect(yamltree.Parse("f", []byte(head+rest))).Error().To(MatchError(HavePrefix("f:%d: ", line)), head)
		}
	})
})
