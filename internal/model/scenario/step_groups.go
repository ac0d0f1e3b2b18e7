package scenario

// Planning flattens these two, so no run takes them.
var (
	anyOrderAction = action{
		name:     "anyOrder",
		is:       func(s Step) bool { return s.AnyOrder != nil },
		describe: func(s Step) string { return "in any order: " + summarize(s.AnyOrder, Step.String) },
		check: func(v *validator, s *Step) {
			v.require(len(s.AnyOrder) > 0, nil, "anyOrder has no steps")
			v.require(len(s.AnyOrder) <= maxAnyOrderItems, nil, "anyOrder has more items than the limit of %d", maxAnyOrderItems)
		},
		touches: does(Effect{}),
		take:    unknownAction.take,
	}
	sequenceAction = action{
		name:     "sequence",
		is:       func(s Step) bool { return s.Sequence != nil },
		describe: func(s Step) string { return "in sequence: " + summarize(s.Sequence, Step.String) },
		check:    func(v *validator, s *Step) { v.require(len(s.Sequence) > 0, nil, "sequence has no steps") },
		touches:  does(Effect{}),
		take:     unknownAction.take,
	}
)
