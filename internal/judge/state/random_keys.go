package state

import (
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	keySeparators = "-./_[]"
	// minRandomPart is the length of the shortest suffix that Kubernetes itself generates.
	minRandomPart = 5
)

// keyPattern covers the paths of one object that differ in a random part, such as a hash in an annotation's key.
type keyPattern struct {
	Prefix, Suffix string
	Length         int
	// Fixed are the paths that fit the pattern but are the same in every run.
	Fixed []string
}

func (p keyPattern) covers(path string) bool {
	return len(path) == p.Length && strings.HasPrefix(path, p.Prefix) && strings.HasSuffix(path, p.Suffix) && !slices.Contains(p.Fixed, path)
}

// withRandomKeys pairs the fields that only a has with those that only b has.
func (n Noise) withRandomKeys(a, b State) map[object.Key][]keyPattern {
	keys := cloneOrNew(n.keys)
	others := n.view(b).entries
	for numbered, one := range n.view(a).entries {
		alias, other := unnumbered(numbered), others[numbered].fields
		for path := range one.fields {
			known := slices.ContainsFunc(keys[alias], func(p keyPattern) bool { return p.covers(path) })
			if _, shared := other[path]; shared || known || (Place{Field: path}).InConditions() {
				continue
			}
			if pattern, found := closestPattern(path, one.fields, other); found {
				keys[alias] = append(slices.Clip(keys[alias]), pattern)
			}
		}
	}
	return keys
}

func closestPattern(path string, own, other fields) (best keyPattern, found bool) {
	for candidate := range other {
		if _, shared := own[candidate]; shared || len(candidate) != len(path) {
			continue
		}
		pattern := patternOf(path, candidate)
		random := path[len(pattern.Prefix) : len(path)-len(pattern.Suffix)]
		if len(random) >= minRandomPart && !strings.ContainsAny(random, ".[]") && len(pattern.Prefix+pattern.Suffix) > len(best.Prefix+best.Suffix) {
			best, found = pattern, true
		}
	}
	for shared := range own {
		if _, inBoth := other[shared]; inBoth && found && best.covers(shared) {
			best.Fixed = append(best.Fixed, shared)
		}
	}
	return best, found
}

// patternOf takes two different paths of one length. It cuts at separators, since random parts may begin or end alike by chance.
func patternOf(a, b string) keyPattern {
	first, last := 0, len(a)-1
	for a[first] == b[first] {
		first++
	}
	for a[last] == b[last] {
		last--
	}
	pattern := keyPattern{Prefix: a[:strings.LastIndexAny(a[:first], keySeparators)+1], Length: len(a)}
	if at := strings.IndexAny(a[last+1:], keySeparators); at >= 0 {
		pattern.Suffix = a[last+1+at:]
	}
	return pattern
}
