package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

const withoutPods = "Workloads are only marked ready, so what the controller does with Pods, claims and rollouts, and any fight with Kubernetes' own controllers, was not tested: "

var errVirtualTime = errors.New("real workloads need real time; set RealTime")

// whyNoPods returns what keeps the runs from having real workloads, or nil.
func (c *campaign) whyNoPods(ctx context.Context) error {
	switch site := c.Executor.Site(); {
	case c.Launcher.Traits().Simulated:
		return errVirtualTime
	case site.Full:
		return nil
	case site.Manager == nil:
		return errors.New("there is no kube-controller-manager")
	default:
		_, err := site.Manager.ControllerManager(ctx)
		return err
	}
}

// realOrReady returns the best workloads that the runs can have, and warns if those are not real.
func (c *campaign) realOrReady(ctx context.Context) scenario.Workloads {
	err := c.whyNoPods(ctx)
	if err == nil {
		return scenario.WorkloadsReal
	}
	c.warn(withoutPods + err.Error() + ".")
	return scenario.WorkloadsReady
}

// withFallback lets a scenario do without real workloads where there can be none, unless it is about them.
func (c *campaign) withFallback(ctx context.Context, s *scenario.Scenario) *scenario.Scenario {
	if s.Spec.Workloads != scenario.WorkloadsReal || s.Spec.NamesPods() {
		return s
	}
	other := *s
	other.Spec.Workloads = c.realOrReady(ctx)
	return &other
}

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
		recording := seen.Recording(state.Noise{})
		next, added := earlier.WithStandIns(recording)
		// A full cluster may have the real controllers, and theirs is not the harness's status to write.
		if site := c.Executor.Site(); site.Full || site.Borrowed {
			next, added = earlier, nil
		}
		waitsForCluster := seen.HasWaitingInput() && slices.ContainsFunc(recording.Children, object.NeedsCluster)
		if mayBeReal && (plan.UsesWorkloads(seen.Events, seen.Truth().Keys()) || waitsForCluster) {
			if mayBeReal = false; c.realOrReady(ctx) == scenario.WorkloadsReal {
				seen, _ = c.beginAgain(ctx, earlier.With(scenario.WorkloadsReal))
				continue
			}
		}
		if len(added) == 0 {
			return
		}
		var err error
		seen, err = c.beginAgain(ctx, next)
		// A mistake with a place is in a stand-in of the user's.
		if refusal, isRefused := errors.AsType[*scenario.Error](err); isRefused && refusal.Source == (scenario.Source{}) {
			c.warn(fmt.Sprintf("Nothing stands in for %s, so what the controller does once that is ready was not explored: %v.", strings.Join(added, " and "), err))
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

// possible drops the runs whose steps this cluster cannot take, or that would wait long on a real clock.
func (c *campaign) possible(runs []plan.Run) []plan.Run {
	return slices.DeleteFunc(runs, func(r plan.Run) bool {
		if r.WaitsLong() && !c.isVirtual() {
			return true
		}
		isOptional := slices.Contains([]string{plan.FamilyPods, plan.FamilyRivals, plan.FamilyNeighbours, plan.FamilyBadDays}, r.CoverageFamily())
		return isOptional && run.Supports(c.Launcher, c.Executor.Site(), r.Spec) != nil
	})
}
