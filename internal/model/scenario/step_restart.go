package scenario

import "context"

var restartAction = action{
	name:     "restart",
	bare:     true,
	is:       func(s Step) bool { return s.Restart != nil },
	describe: func(s Step) string { return "restart" + s.Restart.how() },
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Restarts: true, Trigger: "Restart", From: Running | Paused, To: Running}),
	take:     func(ctx context.Context, r Runner, s Step) error { return r.Controller.Restart(ctx, s.Restart.Kill) },
}
