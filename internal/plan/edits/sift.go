package edits

import (
	"slices"
	"sync"
)

// test says whether some fields pass together and, if they do not, which of them it suspects.
type test func([]*Field) (passes bool, suspects []*Field)

// sift finds groups of fields that pass together, and the fields that fail alone. With no suspects, it needs about 2 log n tries for each of those.
func sift(fields []*Field, try test) (groups [][]*Field, failed []*Field) {
	sifted := siftApart(fields, try)
	return joined(sifted.groups, func(part []*Field) bool { passes, _ := try(part); return passes }), sifted.failed
}

type sifted struct {
	groups [][]*Field
	failed []*Field
}

func siftApart(fields []*Field, try test) (all sifted) {
	if len(fields) == 0 {
		return all
	}
	passes, suspects := try(fields)
	switch {
	case passes:
		return sifted{groups: [][]*Field{fields}}
	case len(fields) == 1:
		return sifted{failed: fields}
	}
	parts := halves(fields)
	if len(suspects) > 0 && len(suspects) <= maxCulprits {
		parts = append([][]*Field{without(fields, suspects)}, slices.Collect(slices.Chunk(suspects, 1))...)
	}
	for _, part := range atOnce(parts, func(part []*Field) sifted { return siftApart(part, try) }) {
		all.groups, all.failed = append(all.groups, part.groups...), append(all.failed, part.failed...)
	}
	return all
}

// joined puts groups together, as far as they still pass.
func joined(groups [][]*Field, passes func([]*Field) bool) [][]*Field {
	if len(groups) < 2 {
		return groups
	}
	if all := slices.Concat(groups...); passes(all) {
		return [][]*Field{all}
	}
	// Some two exclude each other. Each group of one half joins the first of the other that takes it.
	larger := slices.Clone(joined(groups[:len(groups)/2], passes))
	known := len(larger)
	for _, group := range joined(groups[len(groups)/2:], passes) {
		if at := slices.IndexFunc(larger[:known], func(other []*Field) bool { return passes(slices.Concat(other, group)) }); at >= 0 {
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
