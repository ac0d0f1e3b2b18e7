package scenario

import (
	"cmp"
	"context"
	"fmt"
)

// Call is a request to an external system, made behind the controller's back.
type Call struct {
	// External names the system.
	External string `json:"external"`
	// Method is the HTTP method. Default: GET.
	Method string `json:"method,omitempty"`
	// Path is the path, with any query.
	Path string `json:"path"`
	// Body is sent as JSON.
	Body any `json:"body,omitempty"`
}

var callAction = action{
	name: "call",
	is:   func(s Step) bool { return s.Call != nil },
	describe: func(s Step) string {
		return fmt.Sprintf("call %s: %s %s", s.Call.External, cmp.Or(s.Call.Method, "GET"), withoutQuery(s.Call.Path))
	},
	check: func(v *validator, s *Step) {
		v.externalPath(&s.Call.External, &s.Call.Path)
		if s.Call.Method != "" {
			oneOf(v, &s.Call.Method, "method", "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
		}
		v.jsonValue(s.Call.Body, &s.Call.Body, "body")
	},
	touches: does(Effect{Anything: true, Hidden: true}),
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Outside.Call(ctx, *s.Call) },
}
