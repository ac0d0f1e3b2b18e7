package scenario

import "context"

var failoverAction = action{
	name:     "failover",
	bare:     true,
	is:       func(s Step) bool { return s.Failover != nil },
	describe: always("failover"),
	check: func(v *validator, _ *Step) {
		v.require(v.spec.Subject.Replicas > 1, nil, "failover needs another replica to take over; set subject.replicas to 2 or more")
	},
	touches: does(Effect{Disturbs: true, Trigger: "Failover", From: Running, To: Running}),
	take:    func(ctx context.Context, r Runner, _ Step) error { return r.Controller.Failover(ctx) },
}
