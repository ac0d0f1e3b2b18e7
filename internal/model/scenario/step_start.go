package scenario

import "context"

var startAction = action{
	name:     "start",
	bare:     true,
	is:       func(s Step) bool { return s.Start != nil },
	describe: always("start"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Start", From: Stopped, To: Running}),
	take:     func(ctx context.Context, r Runner, _ Step) error { return r.Controller.Start(ctx) },
}
