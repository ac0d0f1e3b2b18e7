package scenario

import "context"

var resumeAction = action{
	name:     "resume",
	bare:     true,
	is:       func(s Step) bool { return s.Resume != nil },
	describe: always("resume"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Resume", From: Paused, To: Running}),
	take:     func(_ context.Context, r Runner, _ Step) error { return r.Controller.Resume() },
}
