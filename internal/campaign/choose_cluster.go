package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// chooseCluster decides what the user has left open: the workloads, and the stand-ins. It begins with the reference run
// that a controller which needs neither has to make anyway, so that such a one pays nothing. Each choice may lead it to more.
func (c *campaign) chooseCluster(ctx context.Context, exploration *plan.Exploration) {
	given := exploration.Reference().Spec.Workloads
	if c.exploration = exploration.With(cmp.Or(given, scenario.WorkloadsReady)); given == scenario.WorkloadsReal {
		c.exploration = exploration.With(c.realOrReady(ctx))
	}
	seen, _ := c.referenceRun(ctx)
	for mayBeReal := given == ""; seen != nil; {
		earlier := c.exploration
		if mayBeReal && needsRealWorkloads(seen) {
			if mayBeReal = false; c.realOrReady(ctx) == scenario.WorkloadsReal {
				seen, _ = c.beginAgain(ctx, earlier.With(scenario.WorkloadsReal))
				continue
			}
		}
		added := c.lackingStandIns(earlier.Reference().Spec, seen)
		if len(added) == 0 {
			return
		}
		var err error
		seen, err = c.beginAgain(ctx, earlier.WithStandIns(added))
		// A mistake with a place is in a stand-in of the user's.
		if refusal, isRefused := errors.AsType[*scenario.Error](err); isRefused && refusal.Source == (scenario.Source{}) {
			c.warn(fmt.Sprintf("A stand-in was given up, so what the controller does behind it was not explored: %v.", err))
			c.forgetBaseline(plan.ExploreName, plan.Plain(earlier.Reference().Spec))
			_, _ = c.beginAgain(ctx, earlier) // Calibration gets the same error.
			return
		}
	}
}

func (c *campaign) referenceRun(ctx context.Context) (*judge.Observation, error) {
	reference := c.exploration.Reference()
	return c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), twice)
}

// beginAgain makes the reference run of another exploration. What the controller did for want of Pods or of a stand-in says nothing of it.
func (c *campaign) beginAgain(ctx context.Context, exploration *plan.Exploration) (*judge.Observation, error) {
	c.exploration, c.findings.unplanned = exploration, nil
	c.learn(plan.ExploreName, func(k *knowledge) { *k = *newKnowledge(); k.started = true })
	return c.referenceRun(ctx)
}

// lackingStandIns returns none on a cluster that may have the real controllers.
func (c *campaign) lackingStandIns(spec scenario.Spec, seen *judge.Observation) []scenario.StandIn {
	if site := c.Executor.Site(); site.Full || site.Borrowed {
		return nil
	}
	return plan.LackingStandIns(spec, seen.Recording(state.Noise{}))
}

func needsRealWorkloads(reference *judge.Observation) bool {
	return plan.UsesWorkloads(reference.Events, reference.Truth().Keys()) ||
		reference.HasWaitingInput() && slices.ContainsFunc(reference.Recording(state.Noise{}).Children, object.NeedsCluster)
}
