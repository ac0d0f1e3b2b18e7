package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
)

// rewatchLimit covers client-go's longest pause between two attempts to watch, which is a minute.
const rewatchLimit = 75 * time.Second

// disturber begins and ends faults. It implements [scenario.Faults].
type disturber struct {
	*world
	controller *controller
	wait       *waiter
	striker    *podStriker
}

func (d *disturber) Arm(fault chaos.Fault) { d.faults.Arm(fault) }

func (d *disturber) HoldGarbage() { d.holdsGarbage.Store(true) }

func (d *disturber) Wait(ctx context.Context, span time.Duration) error {
	inFault := d.faults.Active()
	err := d.wait.sleep(ctx, span, never)
	if inFault && len(d.faults.Fired()) > 0 || d.strikesCluster() {
		d.waitedInFault += span
	}
	return err
}

// strikesCluster reports whether a fault of the node or of a stand-in lasts.
func (d *disturber) strikesCluster() bool {
	return d.striker.isActive() || d.standIns != nil && d.standIns.MayFail()
}

// Heal ends faults, after giving those that must fire the time to.
func (d *disturber) Heal(ctx context.Context, name string) error { return d.heal(ctx, name, false) }

func (d *disturber) heal(ctx context.Context, name string, allMustFire bool) error {
	if name == "" {
		d.holdsGarbage.Store(false)
		if outage := d.seen.Outage; outage != nil && outage.After.At == 0 {
			outage.After = d.moment()
		}
		if err := errors.Join(d.striker.heal(ctx), d.healStandIns()); err != nil {
			return err
		}
	}
	if !d.faults.Active() {
		d.faults.Heal(name)
		return nil
	}
	fired := func() bool {
		return !slices.ContainsFunc(d.faults.Unfired(), func(fault chaos.Fault) bool {
			return (allMustFire || !fault.Optional) && (name == "" || fault.Name == name)
		})
	}
	if !fired() && !d.hurries() {
		if err := d.wait.sleep(ctx, d.longestWait(), fired); err != nil {
			return err
		}
		if err := d.wait.settle(ctx); err != nil {
			return err
		}
	}
	d.faults.Heal(name)
	d.seen.ActedAt = d.now()
	return nil
}

func (d *disturber) endFaults(ctx context.Context) error {
	disturbed := d.faults.Active() || d.strikesCluster() || d.holdsGarbage.Load()
	// Only a timer can run into a fault that the last step has armed.
	isForTimer := len(d.spec.Steps) > 0 && d.spec.Steps[len(d.spec.Steps)-1].Fault != nil
	if err := d.heal(ctx, "", isForTimer); err != nil {
		return err
	}
	d.beginStep(len(d.spec.Steps) + 1)
	if started, err := d.wait.others.start(ctx, true); err != nil || !disturbed && !started {
		return err
	}
	d.note("all faults have ended")
	return d.wait.settle(ctx)
}

// RestartNodes is to a process an outage of the API server, and to a Deployment the end of its containers too.
func (d *disturber) RestartNodes(ctx context.Context) error {
	defer d.controller.excuse()()
	restart, watched := d.cluster.Site().Nodes.Restart, 0
	if deployment := d.controller.deployment; deployment != nil {
		restart, d.controller.status = deployment.RestartNodes, running
	} else {
		watched = len(d.tap.Status().Watching)
	}
	if err := d.controller.account(restart(ctx)); err != nil {
		return err
	}
	d.note("the nodes are back")
	if d.controller.status == paused {
		// The step ends a pause, for a process as it does for a container.
		if err := d.controller.Resume(); err != nil {
			return err
		}
	}
	d.seen.Fired = append(d.seen.Fired, fmt.Sprintf("a restart of the nodes at step %d", d.step))
	d.cluster.Mirror.Wrote(object.Key{}, 0)
	if err := d.cluster.Mirror.Sync(ctx); err != nil || watched == 0 {
		return err
	}
	// A process is silent while its informers back off, which is neither idleness nor a fault of its own.
	return d.wait.sleep(ctx, rewatchLimit, func() bool { return len(d.tap.Status().Watching) >= watched })
}
