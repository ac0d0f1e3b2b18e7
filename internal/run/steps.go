package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/trace"
)

func (r *run) takeSteps(ctx context.Context) error {
	for i, step := range r.spec.Steps {
		r.beginStep(i + 1)
		event := trace.Event{Type: trace.Step, Text: step.String()}
		if len(step.Apply) > 0 {
			event.Object = r.keyOf(step.Apply[0].Unstructured)
		}
		r.recorder.Record(event)
		began := r.now()
		if err := r.take(ctx, step); err != nil {
			return err
		}
		if err := r.settle(ctx); err != nil {
			return err
		}
		if step.Wait == nil && !step.IsCheck() {
			r.spentOnSteps += r.now() - began
		}
	}
	return nil
}

func (r *run) beginStep(number int) {
	r.step = number
	r.recorder.SetStep(number)
	if r.tap != nil {
		r.tap.Stir()
	}
}

func (r *run) take(ctx context.Context, step scenario.Step) error {
	switch {
	case step.Apply != nil:
		return each(ctx, step.Apply, r.apply)
	case step.Patch != nil:
		return r.patch(ctx, *step.Patch, step.Source)
	case step.Delete != nil:
		return r.delete(ctx, *step.Delete, step.Source)
	case step.Ready != nil:
		_, err := r.markReady(ctx, *step.Ready)
		return err
	case step.Call != nil:
		return r.externals[step.Call.External].Call(ctx, *step.Call)
	case step.Exec != nil:
		return r.exec(ctx, step)
	case step.Wait != nil:
		return r.wait(ctx, step.Wait.Duration)
	case step.Expect != nil:
		return r.awaitMidRun(ctx, target{expectations: step.Expect})
	case step.Fault != nil:
		r.faults.Arm(*step.Fault)
		return nil
	case step.Experiment != nil:
		return r.experiment(ctx, step)
	case step.Heal != nil:
		return r.heal(ctx, step.Heal.Name)
	}
	return r.control(ctx, step)
}

func (r *run) wait(ctx context.Context, span time.Duration) error {
	inFault := r.faults.Active()
	err := r.idle(ctx, span, never)
	if inFault && len(r.faults.Fired()) > 0 {
		r.waitedInFault += span
	}
	return err
}

// control takes the steps that act on the subject itself.
func (r *run) control(ctx context.Context, step scenario.Step) error {
	switch {
	case step.Stop != nil:
		return r.stop(ctx, step.Stop.Kill)
	case step.Start != nil:
		return r.start(ctx)
	case step.Restart != nil:
		return r.restart(ctx, step.Restart.Kill)
	case step.Pause != nil:
		r.paused, r.wasPaused = true, true
		return r.subject.Pause()
	case step.Resume != nil:
		r.paused = false
		return r.subject.Resume()
	case step.Failover != nil:
		return r.account(r.subject.Failover(ctx))
	case step.Rollout != nil:
		return r.account(r.deployed.Rollout(ctx))
	case step.RestartNode != nil:
		return r.restartNode(ctx)
	}
	return fmt.Errorf("step %d, %s, cannot be taken in a single run", r.step, step)
}

// heal ends faults, after giving those that must fire the time to.
func (r *run) heal(ctx context.Context, name string) error {
	if !r.faults.Active() {
		r.faults.Heal(name)
		return nil
	}
	fired := func() bool {
		return !slices.ContainsFunc(r.faults.Unfired(), func(fault chaos.Fault) bool {
			return !fault.Optional && (name == "" || fault.Name == name)
		})
	}
	if !fired() && r.Pace != Hurried {
		if err := r.idle(ctx, r.Within, fired); err != nil {
			return err
		}
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
	r.faults.Heal(name)
	return nil
}

// awaitsCRD reports whether a step since the given one installs a CRD.
func (r *run) awaitsCRD(since int) bool {
	return slices.ContainsFunc(r.spec.Steps[min(since, len(r.spec.Steps)):], judge.InstallsCRD)
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	for _, item := range items {
		if err := do(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

func never() bool { return false }
