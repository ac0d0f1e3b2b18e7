package inject

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Call is a request or a cached lookup that a fault may hit.
type Call struct {
	Verb        string
	Object      object.Key
	Subresource string
	// GenerateName is the prefix of a created object that has no name yet.
	GenerateName string
	// StreamsList marks a watch that begins with its initial list.
	StreamsList bool
	// FillsCache marks the list with which an informer starts. It is not a lookup.
	FillsCache bool
	// Origin is set only for a lookup that the controller's cache answers.
	Origin chaos.Origin

	// External names the external system of a call that has a method and a path in place of the above.
	External, Method, Path string
}

// IsWrite reports whether the call asks for a change.
func (c Call) IsWrite() bool {
	if c.External != "" {
		return !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, c.Method)
	}
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, c.Verb)
}

// String is the form for sentences: "update APIKey a/b/status".
func (c Call) String() string {
	if c.External != "" {
		return c.Method + " " + c.Path + " to " + c.External
	}
	key := c.Object
	if key.Name == "" && c.GenerateName != "" {
		key.Name = c.GenerateName + "*"
	}
	text := strings.TrimSuffix(c.Verb+" "+key.String()+"/"+c.Subresource, "/")
	if c.Origin != "" {
		text += " from a " + string(c.Origin)
	}
	return text
}

func matches(fault chaos.Fault, call Call) bool {
	m := fault.Match
	if !fault.Type.OnRequest() || m.External != call.External || !matchesVerb(verbOf(fault), call) {
		return false
	}
	if fault.Type.Hits() == chaos.Lookups {
		if call.Verb == "watch" || call.FillsCache || call.IsWrite() || !allows(string(m.From), string(call.Origin)) {
			return false
		}
	} else if call.Origin != "" {
		return false // A read from memory has no wire to fail.
	}
	if call.External != "" {
		return allows(m.Method, call.Method) && (m.Path == "" || object.Glob(m.Path, call.Path))
	}
	name := cmp.Or(call.Object.Name, call.GenerateName)
	return matchesKind(m.Kind, call.Object) &&
		allows(m.Namespace, call.Object.Namespace) &&
		(m.Name == "" || object.Glob(m.Name, name)) &&
		allows(m.Subresource, cmp.Or(call.Subresource, "none"))
}

func verbOf(fault chaos.Fault) string {
	if hits := fault.Type.Hits(); (hits == chaos.Writes || hits == chaos.Updates) && fault.Match.Verb == "" && fault.Match.Method == "" {
		return string(hits)
	}
	return fault.Match.Verb
}

func matchesVerb(verb string, call Call) bool {
	switch verb {
	case "write":
		return call.IsWrite()
	case "read":
		return !call.IsWrite() && (call.Verb != "watch" || call.StreamsList)
	case "list":
		return call.Verb == "list" || call.StreamsList
	}
	return allows(verb, call.Verb)
}

func matchesKind(written string, key object.Key) bool {
	if written == "" {
		return !key.IsBookkeeping() && key != object.Key{Kind: chaos.Discovery}
	}
	return key.IsKind(written)
}

func allows(wanted, actual string) bool { return wanted == "" || wanted == actual }
