package scenario

import "context"

var waitAction = action{
	name:     "wait",
	is:       func(s Step) bool { return s.Wait != nil },
	describe: func(s Step) string { return "wait " + s.Wait.Duration.String() },
	check:    func(v *validator, s *Step) { v.require(s.Wait.Duration >= 0, nil, "wait must not be negative") },
	touches:  does(Effect{Waits: true, Hidden: true}),
	take:     func(ctx context.Context, r Runner, s Step) error { return r.Faults.Wait(ctx, s.Wait.Duration) },
}
