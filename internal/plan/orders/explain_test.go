package orders_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/orders"
)

var _ = DescribeTable("Explain", func(steps, failsWhen, want string) {
	all, _ := orders.Expand(parse(steps), 0, 1)
	var failing, passing []orders.Order
	for _, order := range all {
		if regexp.MustCompile(failsWhen).MatchString(spell(order)[0]) {
			failing = append(failing, order)
		} else {
			passing = append(passing, order)
		}
	}
	Expect(orders.Explain(failing, passing, scenario.Step.String)).To(Equal(want))
},
	Entry("two steps", "[AB]", "AB", "whenever B comes after A"),
	Entry("a pair among others", "x[ABCD]y", "C.*A", "whenever A comes after C"),
	Entry("a pair in a sample", "[ABCDEFGH]", "F.*C", "whenever C comes after F"),
	Entry("last, with fixed steps behind", "[ABC]y", "By", "whenever B comes last"),
	Entry("last, of a sequence", "[A(BC)D]", "C$", "whenever C comes last"),
	Entry("last in its own anyOrder", "[ABC][DE]", "B[DE]", "whenever B comes last"),
	Entry("after both", "[ABCD]", "A.*C.*B|C.*A.*B", "whenever B comes after both A and C"),
	Entry("after either", "[ABCD]", "[AC].*B", "whenever B comes after A or C"),
	Entry("first", "[ABCD]", "^B", "whenever B comes first"),
	Entry("before either", "[ABCD]", "B.*[AC]", "whenever B comes before A or C"),
	Entry("steps of one name", "A[AB]", "AAB", "whenever B comes after A (step 2 as written)"),
	Entry("no simple rule", "[ABCD]", "ABCD|DCBA", ""),
	Entry("all fail", "[AB]", ".", ""),
	Entry("none fails", "[AB]", "x", ""),
)
