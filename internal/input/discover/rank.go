package discover

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// weights say how much less likely a word in a path makes it. They only order what has the right content.
type weights map[string]int

// aside is the weight of what a project keeps for its own development, and often has from others.
const aside = 100

func weigh(groups map[int]string) weights {
	all := weights{}
	for weight, words := range groups {
		for word := range strings.FieldsSeq(words) {
			all[word] = weight
		}
	}
	return all
}

const asideWords = "test tests testdata testing e2e integration fixtures hack third thirdparty tools benchmark benchmarks devel"

var (
	forInstalls = weigh(map[int]string{
		aside: asideWords,
		30:    "example examples sample samples doc docs site website demo dev development debug old legacy archive releases contrib experimental",
		10:    "openshift namespaced overlays",
	})
	forSamples = weigh(map[int]string{
		aside: asideWords,
		30:    "invalid bad broken malformed wrong error errors fail failing negative old legacy deprecated",
		-8:    "example examples sample samples",
		-2:    "basic simple minimal quickstart started hello",
	})
	forPrograms = weigh(map[int]string{aside: asideWords + " example examples docs scripts kubectl"})
)

var notInWord = regexp.MustCompile(`[^a-z0-9]+`)

func wordsOf(text string) []string {
	return strings.Fields(notInWord.ReplaceAllString(strings.ToLower(text), " "))
}

// rank is lower for a likelier path.
func (x *Index) rank(path string, weights weights) int {
	path, _ = filepath.Rel(x.root, path) // It lies below the root.
	rank := strings.Count(path, "/")
	for _, word := range slices.Compact(slices.Sorted(slices.Values(wordsOf(path)))) {
		rank += weights[word]
	}
	return rank
}
