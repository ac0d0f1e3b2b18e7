// Package orders turns steps with anyOrder into the flat orders to run, and
// says what the failing ones have in common.
package orders

import (
	"math/big"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

const defaultLimit = 120

// Order is one way through a scenario's steps.
type Order struct {
	// Steps are flat: they hold no anyOrder or sequence.
	Steps []scenario.Step
	// Leaves gives, for each step, its index in the written order.
	Leaves []int
}

// Expand returns the orders to run, the written one first, and how many exist.
// Up to limit (0 means 120) it returns them all. Beyond that it returns a seeded
// sample that has every pair of each anyOrder both ways and every item last
// once. The sample exceeds limit only if that coverage needs it.
func Expand(steps []scenario.Step, limit int, seed int64) (all []Order, total *big.Int) {
	if limit <= 0 {
		limit = defaultLimit
	}
	var t tree
	root := t.sequence(steps)

	total = big.NewInt(1)
	for _, size := range t.sizes {
		total.Mul(total, new(big.Int).MulRange(1, int64(size)))
	}
	var choices []choice
	if total.Cmp(big.NewInt(int64(limit))) <= 0 {
		choices = everyChoice(t.sizes)
	} else {
		choices = sample(t.sizes, limit, seed)
	}
	for _, c := range choices {
		order := Order{Leaves: root(c, make([]int, 0, len(t.leaves))), Steps: make([]scenario.Step, len(t.leaves))}
		for i, leaf := range order.Leaves {
			order.Steps[i] = t.leaves[leaf]
		}
		all = append(all, order)
	}
	return all, total
}

// tree numbers the plain steps and the anyOrders as they are written.
type tree struct {
	leaves []scenario.Step
	sizes  []int
}

// block appends its leaves in the order that a choice gives them.
type block func(c choice, leaves []int) []int

func (t *tree) blocks(steps []scenario.Step) []block {
	blocks := make([]block, len(steps))
	for i, step := range steps {
		switch {
		case len(step.AnyOrder) > 0:
			blocks[i] = t.anyOrder(step.AnyOrder)
		case len(step.Sequence) > 0:
			blocks[i] = t.sequence(step.Sequence)
		default:
			leaf := len(t.leaves)
			t.leaves = append(t.leaves, step)
			blocks[i] = func(_ choice, leaves []int) []int { return append(leaves, leaf) }
		}
	}
	return blocks
}

func (t *tree) sequence(steps []scenario.Step) block {
	items := t.blocks(steps)
	return func(c choice, leaves []int) []int {
		for _, item := range items {
			leaves = item(c, leaves)
		}
		return leaves
	}
}

func (t *tree) anyOrder(steps []scenario.Step) block {
	group := len(t.sizes)
	t.sizes = append(t.sizes, len(steps))
	items := t.blocks(steps)
	return func(c choice, leaves []int) []int {
		for _, i := range c[group] {
			leaves = items[i](c, leaves)
		}
		return leaves
	}
}
