package orders

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Explain returns the simplest rule that is true of every failing order and of
// no passing one, such as "whenever B comes after A", or "" if there is none.
// First and last are meant among the steps that a step changes places with.
func Explain(failing, passing []Order, name func(scenario.Step) string) string {
	if len(failing) == 0 || len(passing) == 0 {
		return ""
	}
	e := newEvidence(failing, passing, name)
	after := direction{"after", "last", func(at places, b, a int) bool { return at[b] > at[a] }}
	before := direction{"before", "first", func(at places, b, a int) bool { return at[b] < at[a] }}
	for _, try := range []struct {
		rule func(b int, d direction) string
		direction
	}{
		{e.pair, after}, {e.extreme, after}, {e.both, after}, {e.either, after},
		{e.extreme, before}, {e.both, before}, {e.either, before},
	} {
		// Backwards, so that of a sequence that comes last it is the last step that is named.
		for _, b := range slices.Backward(e.leaves) {
			if len(e.rivals[b]) == 0 {
				continue
			}
			if text := try.rule(b, try.direction); text != "" {
				return "whenever " + e.names[b] + " comes " + text
			}
		}
	}
	return ""
}

// places maps a leaf to its position in one order.
type places map[int]int

type direction struct {
	word, extreme string
	holds         func(at places, b, a int) bool
}

type evidence struct {
	failing, passing []places
	leaves           []int
	names            map[int]string
	// rivals are the leaves that come before a leaf in some orders and after it in others.
	rivals map[int][]int
}

func newEvidence(failing, passing []Order, name func(scenario.Step) string) *evidence {
	e := &evidence{names: map[int]string{}, rivals: map[int][]int{}}
	uses := map[string]int{}
	var all []places
	for _, order := range slices.Concat(failing, passing) {
		at := places{}
		for i, leaf := range order.Leaves {
			at[leaf] = i
			if _, named := e.names[leaf]; !named {
				e.names[leaf] = name(order.Steps[i])
				uses[e.names[leaf]]++
			}
		}
		all = append(all, at)
	}
	e.failing, e.passing = all[:len(failing)], all[len(failing):]
	e.leaves = slices.Sorted(maps.Keys(e.names))

	moves := func(leaf int) bool {
		return slices.ContainsFunc(all, func(at places) bool { return at[leaf] != all[0][leaf] })
	}
	for _, b := range e.leaves {
		if uses[e.names[b]] > 1 {
			e.names[b] += fmt.Sprintf(" (step %d as written)", b+1)
		}
		if !moves(b) {
			continue
		}
		for _, a := range e.leaves {
			swapped := func(at places) bool { return at[a] < at[b] != (all[0][a] < all[0][b]) }
			if slices.ContainsFunc(all, swapped) {
				e.rivals[b] = append(e.rivals[b], a)
				// A step can be overtaken from both sides and never move.
				if !moves(a) {
					e.rivals[a] = append(e.rivals[a], b)
				}
			}
		}
	}
	return e
}

func (e *evidence) separates(rule func(places) bool) bool {
	return !slices.ContainsFunc(e.failing, func(at places) bool { return !rule(at) }) &&
		!slices.ContainsFunc(e.passing, rule)
}

func (e *evidence) pair(b int, d direction) string {
	for _, a := range e.rivals[b] {
		if e.separates(func(at places) bool { return d.holds(at, b, a) }) {
			return d.word + " " + e.names[a]
		}
	}
	return ""
}

func (e *evidence) extreme(b int, d direction) string {
	if e.separates(func(at places) bool {
		return !slices.ContainsFunc(e.rivals[b], func(a int) bool { return !d.holds(at, b, a) })
	}) {
		return d.extreme
	}
	return ""
}

func (e *evidence) both(b int, d direction) string {
	return e.two(b, d, "%s both %s and %s", func(x, y bool) bool { return x && y })
}

func (e *evidence) either(b int, d direction) string {
	return e.two(b, d, "%s %s or %s", func(x, y bool) bool { return x || y })
}

func (e *evidence) two(b int, d direction, format string, join func(x, y bool) bool) string {
	for i, a := range e.rivals[b] {
		for _, c := range e.rivals[b][i+1:] {
			if e.separates(func(at places) bool { return join(d.holds(at, b, a), d.holds(at, b, c)) }) {
				return fmt.Sprintf(format, d.word, e.names[a], e.names[c])
			}
		}
	}
	return ""
}
