package timeline

// align sets two lists side by side, each in its own order, so that the
// matched pairs weigh as much as they can. It calls emit for each match and for
// each stretch between matches. A weight of zero is no match.
func align[T any](a, b []T, weight func(x, y T) int, emit func(a, b []T, matched bool)) {
	best := make([][]int, len(a)+1)
	for i := range best {
		best[i] = make([]int, len(b)+1)
	}
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+weight(a[i], b[j]))
		}
	}
	fromA, fromB := 0, 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch w := weight(a[i], b[j]); {
		case w > 0 && best[i][j] == best[i+1][j+1]+w:
			emit(a[fromA:i], b[fromB:j], false)
			emit(a[i:i+1], b[j:j+1], true)
			i, j = i+1, j+1
			fromA, fromB = i, j
		case best[i][j] == best[i+1][j]:
			i++
		default:
			j++
		}
	}
	emit(a[fromA:], b[fromB:], false)
}

// pairSteps returns the steps to compare. Two orders of the same steps are
// compared by position; otherwise one run has steps, such as faults, that the other lacks.
func pairSteps(failing, passing []step) [][2]step {
	var pairs [][2]step
	zip := func(a, b []step, _ bool) {
		for i := range max(len(a), len(b)) {
			pairs = append(pairs, [2]step{at(a, i), at(b, i)})
		}
	}
	if len(failing) == len(passing) {
		zip(failing, passing, true)
		return pairs
	}
	align(failing, passing, func(x, y step) int {
		if x.title == y.title {
			return 1
		}
		return 0
	}, zip)
	return pairs
}

func pairEntries(failing, passing []*Entry) []Row {
	var rows []Row
	align(failing, passing, func(x, y *Entry) int {
		switch {
		case x.likeness != y.likeness:
			return 0
		case x.meaningful:
			return 100
		case x.Detail:
			return 1
		}
		return 10
	}, func(a, b []*Entry, matched bool) {
		// A detail has a row to itself, so that hiding it leaves no hole.
		for len(a)+len(b) > 0 {
			row := Row{Failing: at(a, 0), Passing: at(b, 0)}
			if !matched && row.Failing != nil && row.Failing.Detail {
				row.Passing = nil
			} else if !matched && row.Passing != nil && row.Passing.Detail {
				row.Failing = nil
			}
			if row.Failing != nil {
				a = a[1:]
			}
			if row.Passing != nil {
				b = b[1:]
			}
			rows = append(rows, row)
		}
	})
	return rows
}

// markDifferences ignores the order within a step, which is up to the scheduler.
// It ignores counts too, unless one is so much higher that it must be a loop.
func markDifferences(entries, others []*Entry) {
	here, there := counts(entries), counts(others)
	for _, e := range entries {
		n, other := here[e.likeness], there[e.likeness]
		e.Differs = e.meaningful && (other == 0 || n >= 10 && n > 5*other)
	}
}

func counts(entries []*Entry) map[string]int {
	count := map[string]int{}
	for _, e := range entries {
		count[e.likeness] += e.Count
	}
	return count
}

func at[T any](list []T, i int) (item T) {
	if i < len(list) {
		return list[i]
	}
	return item
}
