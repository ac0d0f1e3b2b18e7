package campaign

import (
	"context"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// Try makes one run with no fault, and judges nothing. It masks nothing but the error.
func Try(ctx context.Context, spec scenario.Spec, options Options) (seen *judge.Observation, err error) {
	options.Progress, options.Follow, options.Keep, options.Hold, options.Manual, options.Budget = nil, nil, nil, nil, nil, 0
	_, failure := carryOut(ctx, plan.ExploreName, options, func(ctx context.Context, c *campaign) {
		if spec.Workloads == "" || spec.Workloads == scenario.WorkloadsReal {
			spec.Workloads = c.realOrReady(ctx)
		}
		seen, err = c.execute(ctx, plan.ExploreName, plan.Plain(spec), request{})
		err = c.secrets.Error(err)
	})
	if failure != nil {
		return nil, failure
	}
	return seen, err
}
