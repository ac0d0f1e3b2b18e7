package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// checker makes the checks before, among and after the steps. It implements [scenario.Checks].
type checker struct {
	*world
	loops     *loopFinder
	observer  *observer
	diagnoser *diagnoser
	commands  *commands
}

// checkSetUp holds the state before the first step to that of a run which ends with the same inputs.
func (c *checker) checkSetUp(ctx context.Context) (err error) {
	var want target
	// What the other run did only after minutes may depend on the time of day.
	if start := c.Goal.Start; c.ChecksSetUp && (start == nil || start.MovedAt-start.ActedAt < c.longestWait()/2 || c.time == nil) {
		want.differences = func(got state.State) []state.Difference { return c.Goal.WrongAtStart(c.spec, c.seen, got) }
	}
	from := c.now()
	met, err := c.awaitInFull(ctx, want, from)
	if err == nil && met {
		err = c.observer.restFor(ctx, c.restBeforeSteps())
	}
	if err == nil {
		c.seen.SetUp, _, err = c.observer.look(ctx, target{})
	}
	if err != nil || met {
		return err
	}
	c.seen.AtSetUp, c.seen.Waited = true, true
	c.spec.Steps, c.spec.Expect = nil, nil
	c.beginStep(1)
	if err := c.loops.explainRewrites(ctx, from, from); err != nil {
		return err
	}
	return cmp.Or(c.diagnoser.diagnose(ctx, want, false, from), errEnded)
}

func (c *checker) awaitInFull(ctx context.Context, want target, from time.Duration) (met bool, err error) {
	if met, err = c.observer.await(ctx, want, from+c.observer.allowance()); err != nil || met {
		return met, err
	}
	return c.observer.awaitTimers(ctx, want, from, nil)
}

func (c *checker) Expect(ctx context.Context, expectations []scenario.Expectation) error {
	return c.meet(ctx, target{expectations: expectations})
}

func (c *checker) Assert(ctx context.Context, step scenario.Step) error {
	return c.meet(ctx, target{check: c.commands.assertion(step)})
}

// meet ends the run at this step, unless the controller meets the target in time.
func (c *checker) meet(ctx context.Context, want target) error {
	from := c.now()
	met, err := c.awaitInFull(ctx, want, from)
	if err != nil || met {
		return err
	}
	c.seen.AtStep, c.seen.Waited = c.step, !c.hurries()
	if err := c.diagnoser.diagnose(ctx, want, false, from); err != nil {
		return err
	}
	return errEnded
}

// checkEnd waits for convergence, and tries a restart.
func (c *checker) checkEnd(ctx context.Context, lastStepAt time.Duration) error {
	want := target{expectations: c.spec.Expect}
	rightAt := -1
	want.differences = func(got state.State) (differences []state.Difference) {
		// Comparing is dear, and most looks find nothing changed.
		if length := c.history.length(); length != rightAt {
			if differences = c.Goal.Awaited(c.spec, c.seen, got); len(differences) == 0 && length == c.lookedAt {
				rightAt = length
			}
		}
		return differences
	}
	from, deadline := c.now(), c.now()+c.observer.allowance()
	met, err := c.awaitEnd(ctx, want, deadline)
	if err != nil {
		return err
	}
	since := min(lastStepAt, from)
	if !met {
		c.seen.Waited = !c.hurries()
		if err := c.loops.explainRewrites(ctx, since, from); err != nil {
			return err
		}
		if met, err = c.observer.awaitTimers(ctx, want, from, c.Goal.Baseline); err != nil {
			return err
		}
		deadline = c.now() + c.Within
	}
	if met {
		if met, err = c.staysRight(ctx, want, since, from, deadline); err != nil {
			return err
		}
	}
	if c.now()-from >= hurriedLook {
		c.seen.MovedAt = c.loops.lastMeaningfulChange(from)
	}
	return c.diagnoser.diagnose(ctx, want, met, from)
}

// staysRight watches a target that is met: until the deadline if that is worth the time, and on a virtual clock for much longer.
func (c *checker) staysRight(ctx context.Context, want target, since, from, deadline time.Duration) (met bool, err error) {
	if known := c.history.length(); c.seen.Live && c.PutsOff == 0 && (c.Goal.Baseline == nil || c.Goal.Baseline.MovedAt == 0) {
		// Timers are known to have nothing to do, so it is enough for each to fire once.
		until := c.End
		if c.IdleTimeout > 0 {
			until = c.time.Now().Add(briefRest)
		}
		if err := c.observer.wait.leap(ctx, until); err != nil || !c.hasWorkedSince(known) {
			c.seen.Waited = true
			return err == nil, err
		}
		from, deadline = c.now(), c.now()+c.Within
	}
	holds := c.time != nil || c.Pace == Patient
	if !holds {
		if holds, err = c.loops.stillChanging(ctx, since); err != nil {
			return false, err
		}
	}
	if met = true; holds {
		if met, err = c.observer.hold(ctx, want, deadline); err != nil {
			return false, err
		}
	}
	c.seen.Waited = c.seen.Waited || !c.hurries() && c.now() >= deadline
	if err := c.loops.explainRewrites(ctx, since, from); err != nil || c.time == nil || c.seen.Relapsed {
		return met, err
	}
	held := c.now()
	if err := c.observer.outlast(ctx, want, from); err != nil {
		return false, err
	}
	if err := c.loops.explainRewrites(ctx, since, held); err != nil {
		return false, err
	}
	_, shortfall, err := c.observer.look(ctx, want)
	return shortfall == "", err
}

// explainedAfter is how long an end state is wrong before it has a symptom.
const explainedAfter = time.Second

func (c *checker) awaitEnd(ctx context.Context, want target, deadline time.Duration) (met bool, err error) {
	if soon := c.now() + explainedAfter; c.Explained != nil && soon < deadline {
		if met, err := c.observer.await(ctx, want, soon); err != nil || met || c.now() >= deadline {
			return met, err
		}
		if _, c.seen.Symptom, err = c.observer.look(ctx, want); err != nil {
			return false, err
		}
		if slices.Contains(c.Explained, c.seen.Symptom) {
			c.Pace = Hurried
		}
	}
	return c.observer.await(ctx, want, deadline)
}
