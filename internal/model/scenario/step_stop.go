package scenario

import "context"

// Stop says how the controller is stopped.
type Stop struct {
	// Kill gives it no chance to shut down. Default: SIGTERM first.
	Kill bool `json:"kill,omitempty"`
}

var stopAction = action{
	name:     "stop",
	bare:     true,
	is:       func(s Step) bool { return s.Stop != nil },
	describe: func(s Step) string { return "stop" + s.Stop.how() },
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Restart", From: Running | Paused, To: Stopped}),
	take:     func(ctx context.Context, r Runner, s Step) error { return r.Controller.Stop(ctx, s.Stop.Kill) },
}

func (s *Stop) how() string {
	if s.Kill {
		return " (killed)"
	}
	return ""
}
