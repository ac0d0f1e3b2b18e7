package scenario

import (
	"cmp"
	"context"
	"errors"
)

var readyAction = action{
	name: "ready",
	bare: true,
	is:   func(s Step) bool { return s.Ready != nil },
	describe: func(s Step) string {
		ref := *s.Ready
		ref.Kind = cmp.Or(ref.Kind, "workloads")
		return "mark " + ref.String() + " ready"
	},
	check: func(v *validator, s *Step) {
		v.ref(s.Ready)
		v.require(v.spec.Workloads != WorkloadsReal, nil, "with workloads: real, Pods become ready by themselves; to delay that, use a podFault of the type pending")
	},
	touches: does(Effect{Anything: true}),
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Cluster.MarkReady(ctx, *s.Ready) },
	refuse: func(_ Step, in Platform) error {
		if in.HasNodes {
			return errors.New("the step ready is not available on a cluster with nodes, whose own controllers say when a workload is ready")
		}
		return nil
	},
}
