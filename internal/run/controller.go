package run

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/subject"
)

// status is what has become of a controller.
type status int

const (
	stopped status = iota
	running
	paused
	// exited is the status of one that ended during a fault, and is yet to be started again.
	exited
)

// controller keeps one controller in the state that the steps ask for, as a kubelet would. It implements [scenario.Controller].
type controller struct {
	*world
	subject subject.Subject
	// deployment is the controller again if it runs in pods, and otherwise nil.
	deployment subject.Deployed

	status      status
	hasBeenIdle bool
	startedAt   time.Time
	// disturbedAt is when it was last paused, or struck by a fault from outside the tap.
	disturbedAt   time.Time
	startedAtStep int
	// startingSince is when it was started, on its own clock, until it is first idle.
	startingSince *time.Duration
}

// isActive reports whether the controller is in a position to bring anything about.
func (c *controller) isActive() bool { return c.status == running || c.status == exited }

func (c *controller) Start(ctx context.Context) error {
	c.status, c.startedAt, c.startedAtStep, c.startingSince = running, time.Now(), c.step, new(c.now())
	return c.subject.Start(ctx)
}

func (c *controller) Stop(ctx context.Context, kill bool) error {
	c.status = stopped
	asked := c.now()
	err := c.subject.Stop(ctx, kill)
	if !kill {
		c.shutdowns = append(c.shutdowns, shutdown{asked, c.now()})
	}
	return c.account(err)
}

func (c *controller) Restart(ctx context.Context, kill bool) (err error) {
	if c.deployment != nil {
		err = c.account(c.deployment.Restart(ctx, kill))
	} else {
		err = c.Stop(ctx, kill)
	}
	if err != nil {
		return err
	}
	return c.Start(ctx)
}

func (c *controller) Pause() error {
	c.status, c.disturbedAt = paused, time.Now()
	return c.subject.Pause()
}

func (c *controller) Resume() error {
	c.status = running
	return c.subject.Resume()
}

func (c *controller) Failover(ctx context.Context) error { return c.account(c.subject.Failover(ctx)) }
func (c *controller) Rollout(ctx context.Context) error  { return c.account(c.deployment.Rollout(ctx)) }

// excuse announces a fault from outside the tap, which lasts until end. The controller may
// lose pods, or end in order, because of it, and is not idle until it is back.
func (c *controller) excuse() (end func()) {
	endOfPods := func() {}
	if c.deployment != nil {
		endOfPods = c.deployment.Excuse()
	}
	c.disturbedAt = time.Now()
	return func() {
		c.disturbedAt = time.Now()
		endOfPods()
	}
}
