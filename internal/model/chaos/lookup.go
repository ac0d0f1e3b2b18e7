package chaos

import (
	"errors"
	"fmt"
	"slices"
)

// Lookup fails a Get or List of one kind: an uncached one on the wire, and
// also a cached one when the controller runs inside the test.
const Lookup Type = "lookup"

var lookupFault = Definition{
	Type:    Lookup,
	Words:   statusWords,
	Trigger: beforeRequest("Error on"),
	Check: func(f Fault) error {
		switch {
		case f.Match.External != "":
			return errors.New("a lookup fault applies to the API server: use an error fault with match.external")
		case !slices.Contains([]string{"", "get", "list", "read"}, f.Match.Verb):
			return fmt.Errorf("a lookup is a get or a list, not a %s", f.Match.Verb)
		}
		return takes("status", "match.from")(f)
	},
	Request: &Request{Hits: Lookups, Fails: true},
}
