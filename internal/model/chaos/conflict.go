package chaos

import (
	"cmp"
	"errors"
)

// Conflict has another writer touch the object just before an update, which the server then refuses with a 409.
const Conflict Type = "conflict"

var conflictFault = Definition{
	Type:    Conflict,
	Words:   always("conflict on"),
	Trigger: beforeRequest("Conflict on"),
	Check: func(f Fault) error {
		if f.Match.External != "" || cmp.Or(f.Match.Verb, "update") != "update" && f.Match.Verb != "patch" {
			return errors.New("a conflict fault hits an update or a patch of the API server's")
		}
		return takes()(f)
	},
	Request: &Request{Hits: Updates, Touches: true, Forwards: true, Replies: true},
}
