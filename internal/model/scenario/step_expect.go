package scenario

import "context"

var expectAction = action{
	name:     "expect",
	is:       func(s Step) bool { return s.Expect != nil },
	describe: func(s Step) string { return "expect " + summarize(s.Expect, Expectation.String) },
	check: func(v *validator, s *Step) {
		v.require(len(s.Expect) > 0, nil, "expect is empty, so it checks nothing")
		v.expectations(s.Expect)
	},
	touches: does(Effect{Checks: true}),
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Checks.Expect(ctx, s.Expect) },
}
