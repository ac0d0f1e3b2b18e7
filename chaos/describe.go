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
	kind := cmp.Or(f.Match.Kind, "every kind")
	switch f.Type {
	case Outage:
		return "outage of " + cmp.Or(f.Match.External, "the API server")
	case WebhookDown:
		return "webhooks down"
	case HoldWatch:
		return "held watch of " + kind
	case Relist:
		return "forced relist of " + kind
	case StaleView:
		return "stale view of " + kind
	case CloseWatch:
		return "closed watch of " + kind
	}
	return f.Effect() + " " + f.requests() + f.Match.occasions()
}

// Effect is the words that go before a request that the fault hits, such as "500 on" or "kill after".
func (f Fault) Effect() string {
	switch f.Type {
	case Error, Lookup:
		return strconv.Itoa(cmp.Or(f.Status, 500)) + " on"
	case Delay:
		return f.Delay.Duration.String() + " delay of"
	case Cut:
		return "cut connection on"
	case LostReply:
		return "lost reply to"
	case KillBefore:
		return "kill before"
	case KillAfter:
		return "kill after"
	}
	return string(f.Type) + " on"
}

func (f Fault) requests() string {
	m := f.Match
	verb := "request"
	switch f.Type {
	case Lookup:
		verb = "lookup"
	case LostReply, KillBefore, KillAfter:
		verb = "write"
	}
	verb = cmp.Or(m.Method, m.Verb, verb)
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
