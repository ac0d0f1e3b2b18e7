package scenario

import (
	"context"
	"errors"
)

var restartNodeAction = action{
	name:     "restartNode",
	bare:     true,
	is:       func(s Step) bool { return s.RestartNode != nil },
	describe: always("restart the nodes"),
	check:    nothingToCheck,
	touches:  does(Effect{Disturbs: true, Trigger: "Restart the nodes", From: Running | Paused, To: Running}),
	take:     func(ctx context.Context, r Runner, _ Step) error { return r.Faults.RestartNodes(ctx) },
	refuse: func(_ Step, in Platform) error {
		if !in.ReachesNodes {
			return errors.New("the step restartNode needs a kind cluster (--cluster kind)")
		}
		return nil
	},
}
