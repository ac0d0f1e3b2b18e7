package scenario

import (
	"context"
	"errors"
)

var holdGarbageAction = action{
	name:     "holdGarbage",
	bare:     true,
	is:       func(s Step) bool { return s.HoldGarbage != nil },
	describe: always("hold garbage collection"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Late garbage collection"}),
	take: func(_ context.Context, r Runner, _ Step) error {
		r.Faults.HoldGarbage()
		return nil
	},
	refuse: func(_ Step, in Platform) error {
		if in.HasNodes {
			return errors.New("the step holdGarbage needs envtest, since a full cluster collects its garbage itself")
		}
		return nil
	},
}
