package orders_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/orders"
)

// parse reads letters as steps, [...] as an anyOrder and (...) as a sequence.
func parse(text string) []scenario.Step {
	stack := [][]scenario.Step{nil}
	for _, r := range text {
		step, top := scenario.Step{}, len(stack)-1
		switch r {
		case '[', '(':
			stack = append(stack, nil)
			continue
		case ']':
			step.AnyOrder, stack = stack[top], stack[:top]
		case ')':
			step.Sequence, stack = stack[top], stack[:top]
		default:
			step.Name = string(r)
		}
		stack[len(stack)-1] = append(stack[len(stack)-1], step)
	}
	return stack[0]
}

func spell(all ...orders.Order) (words []string) {
	for _, order := range all {
		word := ""
		for _, step := range order.Steps {
			word += step.Name
		}
		words = append(words, word)
	}
	return words
}

// randomSteps returns nested steps, and for each anyOrder one leaf of each of its items.
func randomSteps(random *rand.Rand) (steps []scenario.Step, groups [][]int) {
	leaves := 0
	var list func(depth int) ([]scenario.Step, []int)
	list = func(depth int) (steps []scenario.Step, firsts []int) {
		for range 1 + random.IntN(4) {
			firsts = append(firsts, leaves)
			var step scenario.Step
			switch choice := random.IntN(2 + 2*depth); {
			case depth < 3 && choice == 0:
				var items []int
				step.AnyOrder, items = list(depth + 1)
				groups = append(groups, items)
			case depth < 3 && choice == 1:
				step.Sequence, _ = list(depth + 1)
			default:
				step.Name = fmt.Sprint(leaves)
				leaves++
			}
			steps = append(steps, step)
		}
		return steps, firsts
	}
	steps, _ = list(0)
	return steps, groups
}

func expectCoverage(all []orders.Order, items []int) {
	GinkgoHelper()
	pairs, last := map[[2]int]bool{}, map[int]bool{}
	for _, order := range all {
		own := slices.DeleteFunc(slices.Clone(order.Leaves), func(leaf int) bool { return !slices.Contains(items, leaf) })
		last[own[len(own)-1]] = true
		for i, a := range own {
			for _, b := range own[i+1:] {
				pairs[[2]int{a, b}] = true
			}
		}
	}
	Expect(pairs).To(HaveLen(len(items) * (len(items) - 1)))
	Expect(last).To(HaveLen(len(items)))
}

var _ = Describe("Expand", func() {
	DescribeTable("lists every order, the written one first", func(text string, want ...string) {
		all, total := orders.Expand(parse(text), 0, 1)
		Expect(spell(all...)).To(ConsistOf(want))
		Expect(spell(all[0])).To(Equal(want[:1]))
		Expect(total.Int64()).To(BeEquivalentTo(len(want)))
	},
		Entry("of no steps", "", ""),
		Entry("of plain steps", "a(bc)", "abc"),
		Entry("of three items", "x[abc]y", "xabcy", "xacby", "xbacy", "xbcay", "xcaby", "xcbay"),
		Entry("with a sequence as one item", "[(ab)c]", "abc", "cab"),
		Entry("with a nested anyOrder as one item", "[[ab]c]", "abc", "bac", "cab", "cba"),
		Entry("of two anyOrders", "[ab][cd]", "abcd", "abdc", "bacd", "badc"),
	)

	It("samples 120 orders of 50 items, by the seed", func() {
		steps := []scenario.Step{{AnyOrder: make([]scenario.Step, 50)}}
		all, total := orders.Expand(steps, 0, 1)
		Expect(total).To(Equal(new(big.Int).MulRange(1, 50)))
		Expect(all).To(HaveLen(120))
		expectCoverage(all, all[0].Leaves)
		same, _ := orders.Expand(steps, 0, 1)
		other, _ := orders.Expand(steps, 0, 2)
		Expect(same[119].Leaves).To(Equal(all[119].Leaves))
		Expect(other[119].Leaves).NotTo(Equal(all[119].Leaves))
	})

	It("covers random steps without duplicates, in no more orders than that needs", func() {
		random := rand.New(rand.NewPCG(1, 1))
		for seed := range int64(300) {
			steps, groups := randomSteps(random)
			limit := 1 + random.IntN(30)
			all, total := orders.Expand(steps, limit, seed)

			want := limit
			for _, items := range groups {
				expectCoverage(all, items)
				want = max(want, len(items))
			}
			if total.Cmp(big.NewInt(int64(want))) < 0 {
				want = int(total.Int64())
			}
			distinct := map[string]bool{}
			for _, order := range all {
				distinct[fmt.Sprint(order.Leaves)] = true
				Expect(slices.Sorted(slices.Values(order.Leaves))).To(Equal(all[0].Leaves))
				Expect(fmt.Sprint(order.Steps)).To(Equal(fmt.Sprint(order.Leaves)))
			}
			Expect(all).To(HaveLen(want))
			Expect(distinct).To(HaveLen(want))
		}
	})
})
