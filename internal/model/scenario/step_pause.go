package scenario

import "context"

var pauseAction = action{
	name:     "pause",
	bare:     true,
	is:       func(s Step) bool { return s.Pause != nil },
	describe: always("pause"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Pause", From: Running, To: Paused}),
	take:     func(_ context.Context, r Runner, _ Step) error { return r.Controller.Pause() },
}
