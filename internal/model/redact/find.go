package redact

import (
	"regexp"
	"strings"
)

// span is the bytes of a text from one offset up to another.
type span struct{ from, to int }

// find returns the secret parts of a text, also where they are escaped up to so many times over.
func (m *Masker) find(text string, escapes int) (spans []span) {
	if len(m.index) == 0 {
		return nil
	}
	for i := 0; i+minLength <= len(text); i++ {
		next := i
		for _, width := range [...]int{minLength, window} {
			if i+width > len(text) {
				break
			}
			for _, a := range m.index[text[i:i+width]] {
				if s, ok := m.match(text, i, a); ok {
					spans, next = append(spans, s), max(next, s.to-window)
				}
			}
		}
		i = next
	}
	for _, e := range escapings {
		if escapes == 0 || strings.IndexByte(text, e.mark) < 0 {
			continue
		}
		if plain, offsets := e.undo(text); len(plain) < len(text) {
			for _, s := range m.find(plain, escapes-1) {
				spans = append(spans, span{offsets[s.from], offsets[s.to]})
			}
		}
	}
	return spans
}

// match follows a form in both directions from an anchor at text[i], and judges what the two have in common.
func (m *Masker) match(text string, i int, a anchor) (span, bool) {
	s, start := span{i, i}, a.at
	for s.from > 0 && start > 0 && text[s.from-1] == a.text[start-1] {
		s.from, start = s.from-1, start-1
	}
	for end := a.at; s.to < len(text) && end < len(a.text) && text[s.to] == a.text[end]; end++ {
		s.to++
	}
	found := text[s.from:s.to]
	switch whole := len(found) == len(a.text); {
	case a.encoded:
		return s, (whole || len(found) >= minFragment) && !m.public.has(a.value, a.sensitivity)
	case whole:
		return s, !isInsideWord(text, s) && !m.public.has(found, a.sensitivity)
	case len(found) < window, start == 0 && a.sensitivity < credential && isKey(found, a.text[len(found):]):
		return s, false
	case start == 0 && isBeginning(found, text[s.to:], a.sensitivity), len(found) >= minFragment && isOpaque(found):
		return s, !m.public.has(strings.Trim(found, " -_./"), ordinary)
	}
	return s, false
}

// afterKey allows for the form in which a space is a +.
var afterKey = regexp.MustCompile(`^(:[\s+]|[ +]?=)`)

// isKey reports whether the first part of a value only names a setting, as the path to that setting does too.
func isKey(found, rest string) bool { return afterKey.MatchString(rest) && isWords(found) }

// isBeginning reports whether the first part of a value is there because the value was cut, and not by chance.
func isBeginning(found, after string, level sensitivity) bool {
	return isOpaque(found) || strings.HasPrefix(after, "...") || strings.HasPrefix(after, "…") ||
		len(found) >= minFragment && (level == credential || after == "" || after[0] == '\n')
}

// isInsideWord reports whether a short word or number is only a part of a longer one, as pass is of passed.
func isInsideWord(text string, s span) bool {
	if s.to-s.from >= shortWord {
		return false
	}
	for _, alphabet := range []string{"abcdefghijklmnopqrstuvwxyz", "0123456789"} {
		if strings.Trim(text[s.from:s.to], alphabet) == "" {
			return s.from > 0 && strings.IndexByte(alphabet, text[s.from-1]) >= 0 || s.to < len(text) && strings.IndexByte(alphabet, text[s.to]) >= 0
		}
	}
	return false
}
