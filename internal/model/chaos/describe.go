package chaos

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// String is a short phrase, such as "500 on update of APIKey/status, 2nd time".
func (f Fault) String() string {
	if d := f.Type.Definition(); d.Arm != nil {
		return d.Words(f)
	}
	return f.Effect() + " " + f.requests() + f.Match.occasions()
}

// Effect is the words that go before a request that the fault hits, such as "500 on" or "kill after".
func (f Fault) Effect() string {
	if d := f.Type.Definition(); d.Request != nil {
		return d.Words(f)
	}
	return string(f.Type) + " on"
}

func always(words string) func(Fault) string { return func(Fault) string { return words } }

func beforeKind(words string) func(Fault) string {
	return func(f Fault) string { return words + " " + f.Match.kind() }
}

func beforeRequest(words string) func(Fault, string, string) string {
	return func(_ Fault, request, _ string) string { return words + " " + request }
}

func onKind(words string) func(Fault, string, string) string {
	return func(_ Fault, _, kind string) string { return words + " " + kind }
}

func (m Match) kind() string   { return cmp.Or(m.Kind, "every kind") }
func (m Match) server() string { return cmp.Or(m.External, "the API server") }

func (f Fault) requests() string {
	m := f.Match
	verb := cmp.Or(m.Method, m.Verb, string(cmp.Or(f.Type.Hits(), AnyRequest)))
	if m.External != "" {
		return words(verb, m.Path, "to", m.External)
	}
	target := m.Kind
	if m.Subresource != "none" {
		target = path.Join(target, m.Subresource)
	}
	if m.Name != "" {
		target = words(target, path.Join(m.Namespace, m.Name))
	}
	if target != "" {
		verb = words(verb, "of", target)
	}
	if m.Name == "" && m.Namespace != "" {
		verb = words(verb, "in", m.Namespace)
	}
	if m.From != "" {
		verb = words(verb, "from a", string(m.From))
	}
	return verb
}

func (m Match) occasions() string {
	var often string
	switch {
	case m.Always:
		often = ", every time"
	case m.Times > 1:
		often = fmt.Sprintf(", %d times", m.Times)
	}
	switch {
	case m.Nth <= 1:
		return often
	case often == "":
		return ", " + ordinal(m.Nth) + " time"
	}
	return often + " from the " + ordinal(m.Nth)
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + suffix
}

func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
