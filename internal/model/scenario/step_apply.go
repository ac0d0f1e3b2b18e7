package scenario

import "context"

var applyAction = action{
	name:     "apply",
	is:       func(s Step) bool { return s.Apply != nil },
	describe: func(s Step) string { return "apply " + describeObjects(s.Apply) },
	check: func(v *validator, s *Step) {
		v.require(len(s.Apply) > 0, nil, "apply needs a path or an object")
		v.objectList(s.Apply, "apply")
	},
	touches: func(s Step) Effect { return Effect{Objects: s.Apply} },
	take: func(ctx context.Context, r Runner, s Step) error {
		for _, obj := range s.Apply {
			if err := r.Cluster.Apply(ctx, obj); err != nil {
				return err
			}
		}
		return nil
	},
}
