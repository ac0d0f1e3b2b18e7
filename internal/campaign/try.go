package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// Try makes a run with no fault, again whenever it calls for more stand-ins, and judges nothing. It masks nothing but the error.
func Try(ctx context.Context, spec scenario.Spec, options Options) (seen *judge.Observation, err error) {
	options.Progress, options.Follow, options.Keep, options.Hold, options.Manual, options.Budget = nil, nil, nil, nil, nil, 0
	_, failure := carryOut(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		if spec.Workloads == "" || spec.Workloads == scenario.WorkloadsReal {
			spec.Workloads = c.realOrReady(ctx)
		}
		for seen, err = c.execute(ctx, plan.ExploreName, plan.Plain(spec), request{}); err == nil; {
			added := c.lackingStandIns(spec, seen)
			if len(added) == 0 {
				break
			}
			spec.StandIns = slices.Concat(spec.StandIns, added)
			further, failure := c.execute(ctx, plan.ExploreName, plan.Plain(spec), request{})
			if failure != nil {
				break // The exploration warns of it.
			}
			seen = further
		}
		err = c.secrets.Error(err)
	})
	if failure != nil {
		return nil, failure
	}
	return seen, err
}
