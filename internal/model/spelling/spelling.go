// Package spelling finds what a misspelt word was meant to be.
package spelling

import (
	"fmt"
	"strings"
)

// Closest returns the choice that word is most likely a slip for, or "".
func Closest(word string, choices ...string) string {
	best, least := "", 3
	for _, choice := range choices {
		if len(word) > len(choice)+2 {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least && 2*d < len(choice) {
			best, least = choice, d
		}
	}
	return best
}

// Hint ends a message about an unknown word, with a guess or else with the choices.
func Hint(word string, choices ...string) string {
	if guess := Closest(word, choices...); guess != "" {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	if len(choices) == 0 {
		return "there are none"
	}
	return "the choices are " + strings.Join(choices, ", ")
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
