package campaign

import (
	"context"
	"errors"
	"slices"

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
