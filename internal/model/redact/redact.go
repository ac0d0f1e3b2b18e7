// Package redact keeps secret values out of text that is reported.
package redact

import (
	"slices"
	"strings"
	"sync"
)

// Mask stands in place of a value.
const Mask = "[redacted]"

// Masker masks the values that it has been given. The zero value is ready, and is safe for concurrent use.
type Masker struct {
	mu     sync.Mutex
	known  map[string]*secret
	index  index
	public public
	kept   map[string]bool
}

type secret struct {
	value string
	sensitivity
}

// Add makes the values secret.
func (m *Masker) Add(values Values) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known, m.index = map[string]*secret{}, index{}
	}
	for value, level := range values {
		s := m.known[value]
		if s == nil {
			s = &secret{value: value}
			m.known[value] = s
		}
		if level > line && s.sensitivity <= line {
			m.index.addEncoded(s)
		}
		if s.sensitivity == 0 {
			m.index.addPlain(s)
		}
		s.sensitivity = max(s.sensitivity, level)
	}
}

// Keep declares IDs. Users copy them from messages, so no part of one is masked.
func (m *Masker) Keep(ids ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.kept == nil {
		m.kept = map[string]bool{}
	}
	for _, id := range ids {
		m.kept[id] = true
	}
}

// isKept reports whether a part of a text lies within a slug that is an ID.
func (m *Masker) isKept(text string, s span) bool {
	const slug = "abcdefghijklmnopqrstuvwxyz0123456789-"
	from, to := len(strings.TrimRight(text[:s.from], slug)), len(text)-len(strings.TrimLeft(text[s.to:], slug))
	return m.kept[text[from:to]]
}

// Find returns where the secret values in a text begin and end, in order and apart.
func (m *Masker) Find(text string) (found [][2]int) {
	m.mu.Lock()
	spans := slices.DeleteFunc(m.find(text, maxEscapes), func(s span) bool { return m.isKept(text, s) })
	m.mu.Unlock()
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	for _, s := range spans {
		if last := len(found) - 1; last >= 0 && s.from <= found[last][1] {
			found[last][1] = max(found[last][1], s.to)
		} else {
			found = append(found, [2]int{s.from, s.to})
		}
	}
	return found
}

// Text returns the text with every secret value masked.
func (m *Masker) Text(text string) string {
	found := m.Find(text)
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range found {
		out.WriteString(text[done:at[0]] + Mask)
		done = at[1]
	}
	return out.String() + text[done:]
}

// Error returns an error that wraps err, and whose text is masked.
func (m *Masker) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := m.Text(err.Error()); text != err.Error() {
		return maskedError{err, text}
	}
	return err
}

type maskedError struct {
	cause error
	text  string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// Replacer masks the values of the sets as they are written, and in no other form. Reports need a [Masker].
func Replacer(sets ...Values) *strings.Replacer {
	var values, pairs []string
	for _, set := range sets {
		for value, level := range set {
			if level >= assigned || !isWords(value) {
				values = append(values, value)
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	for _, value := range values {
		pairs = append(pairs, value, Mask)
	}
	return strings.NewReplacer(pairs...)
}
