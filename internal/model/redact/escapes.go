package redact

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

// maxEscapes covers a URL in an error in a JSON log line.
const maxEscapes = 3

// escaping is a way to spell characters. Programs differ in which ones they
// spell so, which is why texts are decoded where other forms are encoded.
type escaping struct {
	mark byte
	// first decodes the escape with which a text begins, and returns its length, or 0.
	first func(text string) (string, int)
}

var escapings = []escaping{{'%', percent}, {'\\', backslash}}

// undo returns the decoded text, and the offset in text of each of its bytes and of its end.
func (e escaping) undo(text string) (string, []int) {
	var plain strings.Builder
	offsets := make([]int, 0, len(text)+1)
	for i := 0; i < len(text); {
		decoded, length := text[i:i+1], 1
		if text[i] == e.mark {
			if value, n := e.first(text[i:]); n > 0 {
				decoded, length = value, n
			}
		}
		plain.WriteString(decoded)
		for range len(decoded) {
			offsets = append(offsets, i)
		}
		i += length
	}
	return plain.String(), append(offsets, len(text))
}

func percent(text string) (string, int) {
	if value, ok := hexAt(text, 1, 2); ok {
		return string([]byte{byte(value)}), 3
	}
	return "", 0
}

func backslash(text string) (string, int) {
	if len(text) > 1 && strings.IndexByte(`/'"`, text[1]) >= 0 {
		return text[1:2], 2
	}
	// JSON spells a character beyond the basic plane as two.
	if high, ok := hexAt(text, 2, 4); ok && text[1] == 'u' && utf16.IsSurrogate(high) {
		if low, ok := hexAt(text, 8, 4); ok {
			return string(utf16.DecodeRune(high, low)), 12
		}
	}
	value, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(value), len(text) - len(rest)
	}
	return string([]byte{byte(value)}), len(text) - len(rest)
}

func hexAt(text string, at, digits int) (rune, bool) {
	if at+digits > len(text) {
		return 0, false
	}
	value, err := strconv.ParseUint(text[at:at+digits], 16, 16)
	return rune(value), err == nil
}
