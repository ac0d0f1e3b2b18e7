package scenario

import "context"

var faultAction = action{
	name:     "fault",
	is:       func(s Step) bool { return s.Fault != nil },
	describe: func(s Step) string { return "fault: " + s.Fault.String() },
	check: func(v *validator, s *Step) {
		err := s.Fault.Validate()
		v.require(err == nil, &s.Fault, "%w", err)
		if s.Fault.Match.External != "" {
			v.externalName(&s.Fault.Match.External)
		}
		if s.Fault.Name != "" {
			v.faults = append(v.faults, s.Fault.Name)
		}
	},
	touches: func(s Step) Effect { return Effect{Disturbs: true, Reads: []Ref{{Kind: s.Fault.Match.Kind}}} },
	take: func(_ context.Context, r Runner, s Step) error {
		r.Faults.Arm(*s.Fault)
		return nil
	},
}
