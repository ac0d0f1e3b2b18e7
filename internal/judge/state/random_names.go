package state

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

// namePattern covers names that begin alike and end in a random part.
type namePattern struct {
	Alias object.Key
	// Fixed are the names that fit the pattern but are the same in every run.
	Fixed []string
}

func (p namePattern) covers(key object.Key) bool {
	return siblings(key, p.Alias) && object.Glob(p.Alias.Name, key.Name) && !slices.Contains(p.Fixed, key.Name)
}

func siblings(a, b object.Key) bool {
	return a.GroupKind() == b.GroupKind() && a.Namespace == b.Namespace
}

// randomNames pairs the objects that only a has with those that only b has.
func (n Noise) randomNames(a, b State) []namePattern {
	onlyA, onlyB := n.unmatched(a, b), n.unmatched(b, a)
	var patterns []namePattern
	for _, key := range onlyA {
		prefix, paired := "", false
		for _, other := range onlyB {
			if shared := sharedWords(key.Name, other.Name); siblings(key, other) && len(shared) >= len(prefix) {
				prefix, paired = shared, true
			}
		}
		if !paired {
			continue
		}
		pattern := namePattern{Alias: key}
		pattern.Alias.Name = prefix + "*"
		for other := range a.Objects {
			if siblings(key, other) && b.Objects[other] != nil {
				pattern.Fixed = append(pattern.Fixed, other.Name)
			}
		}
		patterns = append(patterns, pattern)
	}
	slices.SortStableFunc(patterns, func(p, q namePattern) int { return len(q.Alias.Name) - len(p.Alias.Name) })
	return patterns
}

func (n Noise) unmatched(s, other State) []object.Key {
	return slices.DeleteFunc(s.Keys(), func(key object.Key) bool {
		return other.Objects[key] != nil || n.Alias(s.Objects[key]) != key
	})
}

// sharedWords returns the common prefix up to its last separator: random parts may begin alike by chance.
func sharedWords(a, b string) string {
	end := 0
	for end < min(len(a), len(b)) && a[end] == b[end] {
		end++
	}
	return a[:strings.LastIndexAny(a[:end], "-.")+1]
}
