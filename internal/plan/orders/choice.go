package orders

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// choice holds one permutation for each anyOrder.
type choice [][]int

func written(sizes []int) choice {
	c := make(choice, len(sizes))
	for group, size := range sizes {
		for item := range size {
			c[group] = append(c[group], item)
		}
	}
	return c
}

func (c choice) key() string {
	var key []byte
	for _, permutation := range c {
		for _, item := range permutation {
			key = binary.AppendUvarint(key, uint64(item))
		}
	}
	return string(key)
}

// everyChoice counts like an odometer whose wheels are permutations.
func everyChoice(sizes []int) []choice {
	var all []choice
	for c := written(sizes); ; {
		kept := make(choice, len(c))
		for group := range c {
			kept[group] = slices.Clone(c[group])
		}
		all = append(all, kept)
		wheel := len(c) - 1
		for wheel >= 0 && !advance(c[wheel]) {
			wheel--
		}
		if wheel < 0 {
			return all
		}
	}
}

// advance moves p to its lexical successor. From the last it wraps to the first and returns false.
func advance(p []int) bool {
	pivot := len(p) - 2
	for pivot >= 0 && p[pivot] > p[pivot+1] {
		pivot--
	}
	tail := p[pivot+1:]
	slices.Reverse(tail)
	if pivot < 0 {
		return false
	}
	next, _ := slices.BinarySearch(tail, p[pivot])
	p[pivot], tail[next] = tail[next], p[pivot]
	return true
}

// sample needs more than limit choices to exist.
func sample(sizes []int, limit int, seed int64) []choice {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	shuffled := func() choice {
		c := make(choice, len(sizes))
		for group, size := range sizes {
			c[group] = random.Perm(size)
		}
		return c
	}
	var all []choice
	seen := map[string]bool{}
	add := func(c choice) {
		if key := c.key(); !seen[key] {
			seen[key] = true
			all = append(all, c)
		}
	}

	// The written order and its mirror have every pair both ways, and both end items last.
	mirror := written(sizes)
	for _, permutation := range mirror {
		slices.Reverse(permutation)
	}
	add(written(sizes))
	add(mirror)
	for item := 1; item < slices.Max(sizes)-1; item++ {
		c := shuffled()
		for _, p := range c {
			if at := slices.Index(p, item); at >= 0 {
				p[at], p[len(p)-1] = p[len(p)-1], item
			}
		}
		add(c)
	}
	for len(all) < limit {
		add(shuffled())
	}
	return all
}
