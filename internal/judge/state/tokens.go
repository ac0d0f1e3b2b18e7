package state

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	token = regexp.MustCompile(`[A-Za-z0-9]+`)
	// numbered is a token such as 2, v2 or rev2.
	numbered = regexp.MustCompile(`^([A-Za-z]*)(\d{1,6})$`)
	// encoded is a digest in base64, whose signs would cut it into tokens at random.
	encoded = regexp.MustCompile(`^[\w+/-]{20,}={0,2}$`)
	// word is a token that a person wrote, such as port, maxConnections, TLS, sha256 or s3.
	word = regexp.MustCompile(`^([a-z]{1,20}|[A-Z]{1,20}|([a-z]{1,20}|[A-Z]{2,5})?([A-Z][a-z]{2,20}|ID|IP|CA|URL|TLS)+)?` +
		`\d{0,4}([KMGT]i?|[smh]|ms)?$`)
	// unspeakable are letters that make no word: hex, or the consonants of which Kubernetes makes its names.
	unspeakable = regexp.MustCompile(`^([a-f]{7,}|.*[bcdfghjklmnpqrstvwxz]{6}.*)$`)
)

// isPlainName reports whether a key is made of words, and so is no token, password or hash.
func isPlainName(key string) bool {
	const longest = 63
	tokens := token.FindAllString(key, -1)
	return len(key) <= longest && len(tokens) > 0 && strings.Trim(token.ReplaceAllString(key, ""), "._-/") == "" &&
		!slices.ContainsFunc(tokens, func(t string) bool { return !word.MatchString(t) || unspeakable.MatchString(t) })
}

// isHash reports whether a token tells nothing of what it was made from.
func isHash(text string) bool {
	const shortest, shortestNumber = 5, 8
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		// Sizes are round, in one base or the other.
		return len(text) >= shortestNumber && n%1000 != 0 && n%1024 != 0
	}
	return len(text) >= shortest && (!word.MatchString(text) || unspeakable.MatchString(text))
}

// variation is the way in which two texts differ, if only in hashes and numbers.
type variation struct {
	hashes bool
	// numbers has the pairs of small numbers that differ, by their positions among the tokens.
	numbers map[int][2]int
}

// variationOf returns false for texts that differ in a word or in their form.
func variationOf(a, b string) (v variation, alike bool) {
	if !slices.Equal(token.Split(a, -1), token.Split(b, -1)) {
		isDigest := func(text string) bool {
			return encoded.MatchString(text) && slices.ContainsFunc(token.FindAllString(text, -1), isHash) &&
				text != strings.ToLower(text)
		}
		return variation{hashes: true}, len(a) == len(b) && isDigest(a) && isDigest(b)
	}
	v.numbers = map[int][2]int{}
	others := token.FindAllString(b, -1)
	for i, one := range token.FindAllString(a, -1) {
		first, second := numbered.FindStringSubmatch(one), numbered.FindStringSubmatch(others[i])
		switch {
		case one == others[i]:
		case first != nil && second != nil && first[1] == second[1] && !isHash(one):
			x, _ := strconv.Atoi(first[2])
			y, _ := strconv.Atoi(second[2])
			v.numbers[i] = [2]int{x, y}
		// A hash looks like a word or a number now and then, and one in decimal may have any length.
		case (isHash(one) || isHash(others[i])) && max(len(one), len(others[i]))-min(len(one), len(others[i])) <= 3,
			isHash(one) && isHash(others[i]) && digits.FindString(one+others[i]) == one+others[i]:
			v.hashes = true
		default:
			return v, false
		}
	}
	return v, true
}
