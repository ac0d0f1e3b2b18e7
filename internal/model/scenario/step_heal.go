package scenario

import (
	"context"
	"strings"
)

// Heal ends faults.
type Heal struct {
	// Name is the fault to end. Default: all.
	Name string `json:"name,omitempty"`
}

var healAction = action{
	name:     "heal",
	bare:     true,
	is:       func(s Step) bool { return s.Heal != nil },
	describe: func(s Step) string { return strings.TrimSpace("heal " + s.Heal.Name) },
	check: func(v *validator, s *Step) {
		if s.Heal.Name != "" {
			v.require(len(v.faults) > 0, &s.Heal.Name, "no earlier fault is named %q", s.Heal.Name)
			oneOf(v, &s.Heal.Name, "fault", v.faults...)
		}
	},
	touches: does(Effect{Disturbs: true}),
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Faults.Heal(ctx, s.Heal.Name) },
}
