package edits

import (
	"slices"
	"sync"
)

// sift finds groups of fields that pass together, and the fields that fail alone. It needs about 2 log n tries for each of those.
// The tries of one level are made at once, and their order decides nothing.
func sift(fields []*Field, passes func([]*Field) bool) (groups [][]*Field, failed []*Field) {
	for level := [][]*Field{fields}; len(level) > 0 && len(fields) > 0; {
		var next [][]*Field
		for i, passed := range atOnce(level, passes) {
			switch part := level[i]; {
			case passed:
				groups = append(groups, part)
			case len(part) == 1:
				failed = append(failed, part...)
			default:
				next = append(next, halves(part)...)
			}
		}
		level = next
	}
	return joined(groups, passes), failed
}

// joined puts groups together, as far as they still pass.
func joined(groups [][]*Field, passes func([]*Field) bool) [][]*Field {
	if len(groups) < 2 {
		return groups
	}
	if all := slices.Concat(groups...); passes(all) {
		return [][]*Field{all}
	}
	var larger [][]*Field
	for _, group := range groups {
		if at := slices.IndexFunc(larger, func(other []*Field) bool { return passes(slices.Concat(other, group)) }); at >= 0 {
			larger[at] = slices.Concat(larger[at], group)
		} else {
			larger = append(larger, group)
		}
	}
	return larger
}

// halves parts fields between two blocks if it can, since the fields of one tend to need each other.
func halves(fields []*Field) [][]*Field {
	shared := func(at int) (depth int) {
		a, b := fields[at-1].Path, fields[at].Path
		for depth < min(len(a), len(b)) && a[depth] == b[depth] {
			depth++
		}
		return depth
	}
	middle, best := len(fields)/2, len(fields)/2
	for distance := 1; distance <= len(fields)/4; distance++ {
		for _, at := range []int{middle - distance, middle + distance} {
			if at > 0 && at < len(fields) && shared(at) < shared(best) {
				best = at
			}
		}
	}
	return [][]*Field{fields[:best:best], fields[best:]}
}

// atOnce calls a function on all items side by side, and returns the results in their order.
func atOnce[T, R any](items []T, call func(T) R) []R {
	const most = 8
	results, turns := make([]R, len(items)), make(chan struct{}, most)
	var calls sync.WaitGroup
	for i, item := range items {
		turns <- struct{}{}
		calls.Go(func() {
			results[i] = call(item)
			<-turns
		})
	}
	calls.Wait()
	return results
}
