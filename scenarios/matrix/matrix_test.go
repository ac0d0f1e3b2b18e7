package matrix_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// sampled is how many of the cases fit in make test: every four have one of each kind.
const sampled = 4

var _ = Describe("The judge is right about", Label("matrix"), func() {
	seed, first, last := setting("MATRIX_SEED", 1), 1, setting("MATRIX_CASES", 300)
	if only := setting("MATRIX_CASE", 0); only > 0 {
		first, last = only, only
	}
	for number := first; number <= last; number++ {
		labels := Label("soak")
		if number <= sampled {
			labels = Label("soak", "sample")
		}
		c := newCase(seed, number)
		Context("", labels, func() { itAhead(c.String(), c.try) })
	}
})

func (c testCase) try(t *trial) {
	fmt.Fprintf(&t.log, "To repeat it: make soak ONLY=matrix MATRIX_SEED=%d MATRIX_CASE=%d\n", c.seed, c.number)
	report := t.explore(c.invocation())
	t.Expect(t.ctx.Err()).NotTo(HaveOccurred())
	mistakes := score(c.defects, report)
	totals.add(c, report, mistakes)
	t.Expect(mistakes).To(BeEmpty())
}
