package redact

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

const (
	// window is the length of the keys of an index, but for forms that are shorter.
	window = 8
	// minFragment is the least part of a value that is masked for looking like it.
	minFragment = 12
	// longValue is the size, that of a key or a certificate, from which a form is indexed more thinly.
	longValue = 512
)

// index finds forms by their beginning, and long ones by pieces of their middle too, in one pass over a text.
type index map[string][]anchor

// form is one way to print a secret.
type form struct {
	*secret
	text    string
	encoded bool
}

// anchor is a place in a form.
type anchor struct {
	*form
	at int
}

func (x index) addPlain(s *secret) {
	x.add(&form{s, s.value, false}, true)
	if query := strings.ReplaceAll(s.value, " ", "+"); query != s.value {
		x.add(&form{s, query, false}, false)
	}
}

func (x index) addEncoded(s *secret) {
	seen := map[string]bool{}
	add := func(text string, throughout bool) {
		if len(text) > minLength && !seen[text] {
			seen[text] = true
			x.add(&form{s, text, true}, throughout)
		}
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(s.value))
		add(whole, false)
		add(strings.TrimRight(whole, "="), false)
		// Inside a longer text a value may start at any byte of a group of three. The characters at its edges depend on its neighbours.
		for shift := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, shift), s.value...))
			add(shifted[(shift*8+5)/6:(shift+len(s.value))*8/6], true)
		}
	}
	add(hex.EncodeToString([]byte(s.value)), false)
	add(strings.ToUpper(hex.EncodeToString([]byte(s.value))), false)
	bytes := strings.Trim(fmt.Sprintf("%d", []byte(s.value)), "[]")
	for _, separator := range []string{" ", ",", ", "} {
		add(strings.ReplaceAll(bytes, " ", separator), false)
	}
}

func (x index) add(f *form, throughout bool) {
	if len(f.text) < window {
		x[f.text[:minLength]] = append(x[f.text[:minLength]], anchor{f, 0})
		return
	}
	stride := minFragment - window + 1
	if len(f.text) > longValue {
		stride = 4 * window
	}
	for at := 0; at+window <= len(f.text) && (at == 0 || throughout); at += stride {
		key := f.text[at : at+window]
		// A value that repeats itself would otherwise take quadratic time.
		const maxRepeats = 4
		if same := x[key]; len(same) < maxRepeats || same[len(same)-maxRepeats].form != f {
			x[key] = append(same, anchor{f, at})
		}
	}
}
