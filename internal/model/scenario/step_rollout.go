package scenario

import (
	"context"
	"errors"
)

var rolloutAction = action{
	name:     "rollout",
	bare:     true,
	is:       func(s Step) bool { return s.Rollout != nil },
	describe: always("rollout"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Rollout", From: Running, To: Running}),
	take:     func(ctx context.Context, r Runner, _ Step) error { return r.Controller.Rollout(ctx) },
	refuse: func(_ Step, in Platform) error {
		if !in.Deployed {
			return errors.New("the step rollout needs a controller that runs as a Deployment (--deploy)")
		}
		return nil
	},
}
