package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	verbs      = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "read", "write"}
	kindSyntax = regexp.MustCompile(`^[A-Z][A-Za-z0-9-]*(\.[a-z0-9.-]*)?$`)
	httpMethod = regexp.MustCompile(`^[A-Z]+$`)
)

// Validate reports the first thing that makes the fault meaningless or unable to fire.
func (f Fault) Validate() error {
	d := f.Type.Definition()
	if d.Type == "" {
		return fmt.Errorf("fault type %q is not one of %s", f.Type, join(Types()))
	}
	return cmp.Or(f.Match.validate(), d.Check(f))
}

// takes refuses the options that only some types take, but for the given ones.
func takes(options ...string) func(Fault) error {
	return func(f Fault) error {
		switch {
		case f.Status != 0 && !slices.Contains(options, "status"):
			return fmt.Errorf("status applies to error and lookup faults, not to %s", f.Type)
		case f.Status != 0 && (f.Status < 400 || f.Status > 599):
			return fmt.Errorf("status %d is not an HTTP error, 400 to 599", f.Status)
		case f.Delay.Duration != 0 && !slices.Contains(options, "delay"):
			return fmt.Errorf("delay applies to delay faults, not to %s", f.Type)
		case f.Match.From != "" && !slices.Contains(options, "match.from"):
			return fmt.Errorf("match.from applies to lookup faults, not to %s", f.Type)
		}
		return nil
	}
}

func takesOnlyKind(f Fault) error {
	if m := f.Match; m != (Match{Kind: m.Kind}) && m != (Match{Kind: m.Kind, Verb: "watch"}) {
		return fmt.Errorf("a %s fault takes only match.kind, because it acts on whole watches", f.Type)
	}
	return takes()(f)
}

func (m Match) validate() error {
	switch {
	case m.Verb != "" && !slices.Contains(verbs, m.Verb):
		return fmt.Errorf("match.verb %q is not one of %s", m.Verb, join(verbs))
	case m.Kind != "" && !kindSyntax.MatchString(m.Kind):
		return fmt.Errorf("match.kind %q is not written as Kind or Kind.group, such as Deployment.apps", m.Kind)
	case m.From != "" && m.From != FromHandler && m.From != FromReconcile:
		return fmt.Errorf("match.from %q is neither handler nor reconcile", m.From)
	case m.Nth < 0 || m.Times < 0:
		return errors.New("match.nth and match.times count from 1")
	case m.Always && m.Times != 0:
		return errors.New("match.always and match.times exclude each other")
	case m.External == "" && (m.Method != "" || m.Path != ""):
		return errors.New("match.method and match.path need match.external")
	case m.External != "" && m.Kind+m.Namespace+m.Name+m.Subresource != "":
		return errors.New("calls to an external system have no kind, namespace, name or subresource: use match.method and match.path")
	case m.External != "" && !slices.Contains([]string{"", "read", "write"}, m.Verb):
		return errors.New("with match.external, match.verb is read or write: use match.method for one method")
	case m.Method != "" && !httpMethod.MatchString(m.Method):
		return fmt.Errorf("match.method %q is not an HTTP method in capitals, such as POST", m.Method)
	case m.Path != "" && m.Path[0] != '/' && m.Path[0] != '*':
		return fmt.Errorf("match.path %q must begin with / or *", m.Path)
	}
	return nil
}

func join[S ~string](words []S) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, ", ")
}
