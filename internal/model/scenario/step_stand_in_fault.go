package scenario

import (
	"context"
	"slices"
	"strings"
)

// StandInFault keeps the objects of a stand-in's kind from becoming ready, until a heal or the end of the steps.
type StandInFault struct {
	// Type is late or failing.
	Type StandInFaultType `json:"type"`
	// Kind is that of one of the standIns.
	Kind string `json:"kind"`
	// Optional lets the run pass although there is no such object.
	Optional bool `json:"optional,omitempty"`
}

// StandInFaultType is how a stand-in falls short.
type StandInFaultType string

// The values of StandInFaultType.
const (
	// StandInLate writes nothing.
	StandInLate StandInFaultType = "late"
	// StandInFailing reports a failure.
	StandInFailing StandInFaultType = "failing"
)

func (f StandInFault) String() string {
	kind, _, _ := strings.Cut(f.Kind, ".")
	if f.Type == StandInLate {
		return kind + " ready late"
	}
	return kind + " failing for a while"
}

var standInFaultAction = action{
	name:     "standInFault",
	is:       func(s Step) bool { return s.StandInFault != nil },
	describe: func(s Step) string { return "fault: " + s.StandInFault.String() },
	check: func(v *validator, s *Step) {
		f := s.StandInFault
		oneOf(v, &f.Type, "type of standInFault", string(StandInLate), string(StandInFailing))
		v.require(f.Kind != "", nil, "a standInFault needs a kind")
		v.require(slices.ContainsFunc(v.activeStandIns, func(standIn StandIn) bool { return standIn.IsFor(f.Kind) }), &f.Kind,
			"nothing stands in for %s; add it to standIns", f.Kind)
	},
	touches: func(s Step) Effect { return Effect{Disturbs: true, Trigger: s.StandInFault.String()} },
	take: func(_ context.Context, r Runner, s Step) error {
		r.Faults.ArmStandIn(*s.StandInFault)
		return nil
	},
}
