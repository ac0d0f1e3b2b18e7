package run

import (
	"cmp"
	"context"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
)

const (
	// externalPoll is how often an external system is read, since no watch tells of its changes.
	externalPoll = 250 * time.Millisecond
	// longestBackOff is that of client-go's work queues.
	longestBackOff = 1000 * time.Second
)

// target is what the subject has to bring about.
type target struct {
	expectations []scenario.Expectation
	// differences, if set, lists where a state is not yet the right one.
	differences func(state.State) []state.Difference
	// check, if set, tests what no expectation can state.
	check func(context.Context) (*expect.Miss, error)
}

// checkSetUp holds the state before the first step to that of a run which ends with the same inputs.
func (r *run) checkSetUp(ctx context.Context) (err error) {
	var want target
	if r.ChecksSetUp {
		want.differences = func(got state.State) []state.Difference { return r.Goal.WrongAtStart(r.spec, r.seen, got) }
	}
	from := r.now()
	met, err := r.await(ctx, want, from+r.allowance())
	if err == nil {
		r.seen.SetUp, _, err = r.look(ctx, target{})
	}
	if err != nil || met {
		return err
	}
	r.seen.AtSetUp, r.seen.Waited = true, true
	r.spec.Steps, r.spec.Expect = nil, nil
	r.beginStep(1)
	if err := r.examineChurn(ctx, from, from); err != nil {
		return err
	}
	return cmp.Or(r.diagnose(ctx, want, false, from), errEnded)
}

// conclude ends the faults, waits for convergence and tries a restart.
func (r *run) conclude(ctx context.Context) error {
	lastStepAt := r.now()
	for _, input := range r.seen.Inputs {
		if input.Action != judge.MarkedReady {
			lastStepAt = input.At
		}
	}
	if err := r.endFaults(ctx); err != nil {
		return err
	}
	want := target{expectations: r.spec.Expect}
	want.differences = func(got state.State) []state.Difference { return r.Goal.Awaited(r.spec, r.seen, got) }
	from, deadline := r.now(), r.now()+r.allowance()
	met, err := r.await(ctx, want, deadline)
	if err != nil {
		return err
	}
	restless, err := r.stillChanging(ctx, lastStepAt)
	if err != nil {
		return err
	}
	if met && (r.Pace == Patient || restless) {
		if met, err = r.hold(ctx, want, deadline); err != nil {
			return err
		}
	}
	r.seen.Waited = r.Pace != Hurried && r.now() >= deadline
	if err := r.examineChurn(ctx, min(lastStepAt, from), from); err != nil {
		return err
	}
	return r.diagnose(ctx, want, met, from)
}

func (r *run) endFaults(ctx context.Context) error {
	disturbed := r.faults.Active()
	if err := r.heal(ctx, ""); err != nil {
		return err
	}
	r.beginStep(len(r.spec.Steps) + 1)
	if !disturbed {
		return nil
	}
	r.note("all faults have ended")
	return r.settle(ctx)
}

// allowance is the deadline, stretched where the harness was slow over the steps, or let time pass
// under a fault: a back-off that began then has grown to about that length.
func (r *run) allowance() time.Duration {
	if r.Pace == Hurried {
		return hurriedLook
	}
	return min(max(r.Within, r.spentOnSteps*5/4), 3*r.Within) + min(r.waitedInFault, longestBackOff)*5/4
}

// awaitMidRun ends the run at this step, unless the subject meets the target in time.
func (r *run) awaitMidRun(ctx context.Context, want target) error {
	from := r.now()
	met, err := r.await(ctx, want, from+r.allowance())
	if err != nil || met {
		return err
	}
	r.seen.AtStep, r.seen.Waited = r.step, r.Pace != Hurried
	if err := r.diagnose(ctx, want, false, from); err != nil {
		return err
	}
	return errEnded
}

// look takes the present moment, and says in what way it falls short of the target, if any.
func (r *run) look(ctx context.Context, want target) (moment judge.Moment, shortfall string, err error) {
	objects := r.cluster.Snapshot()
	moment = judge.Moment{At: r.now(), State: r.history.stateOf(objects)}
	for _, expectation := range want.expectations {
		if expectation.External == nil {
			for _, miss := range expect.CheckAll(expectation, objects) {
				miss.Object = r.placed(miss.Object)
				moment.Misses = append(moment.Misses, miss)
			}
			continue
		}
		document, found, err := r.externals[expectation.External.Name].Read(ctx, expectation.External.Path)
		if err != nil {
			return moment, "", err
		}
		if miss := expect.CheckDocument(expectation, document, found); miss != nil {
			moment.Misses = append(moment.Misses, *miss)
		}
	}
	if want.check != nil {
		miss, err := want.check(ctx)
		if err != nil {
			return moment, "", err
		}
		if miss != nil {
			moment.Misses = append(moment.Misses, *miss)
		}
	}
	if len(moment.Misses) > 0 {
		return moment, moment.Misses[0].Object.Kind + " " + moment.Misses[0].Field + " " + moment.Misses[0].Got, nil
	}
	if want.differences == nil {
		return moment, "", nil
	}
	if differences := want.differences(moment.State); len(differences) > 0 {
		return moment, differences[0].Object.Kind + " " + differences[0].Field, nil
	}
	return moment, "", nil
}

// await waits until the subject is at rest with the target met, or the deadline has passed.
func (r *run) await(ctx context.Context, want target, deadline time.Duration) (met bool, err error) {
	for overdue := r.Pace == Hurried; ; {
		_, shortfall, err := r.look(ctx, want)
		if err != nil || shortfall == "" || overdue {
			return shortfall == "", err
		}
		r.waiting(shortfall)
		if overdue, err = r.nextRest(ctx, deadline); err != nil {
			return false, err
		}
	}
}

// hold watches a target that is met until the deadline. One lapse may be the
// subject at work on the last step; a second is a state that does not hold.
func (r *run) hold(ctx context.Context, want target, deadline time.Duration) (met bool, err error) {
	r.waiting("")
	lapses, held := 0, true
	for overdue := false; ; {
		moment, shortfall, err := r.look(ctx, want)
		if err != nil {
			return false, err
		}
		holds := len(moment.Misses) == 0
		if held && !holds {
			lapses++
		}
		held = holds
		if overdue || lapses > 1 {
			r.seen.End, r.seen.Relapsed = moment, !holds
			return shortfall == "", nil
		}
		if overdue, err = r.nextRest(ctx, deadline); err != nil {
			return false, err
		}
	}
}

// nextRest waits for a change or the deadline, and then for rest, so that a subject that is busy is never judged.
func (r *run) nextRest(ctx context.Context, deadline time.Duration) (overdue bool, err error) {
	span, known := deadline-r.now(), r.history.length()
	if len(r.externals) > 0 {
		span = min(span, externalPoll)
	}
	if r.isAsserting() {
		span = min(span, assertPoll)
	}
	if err := r.idle(ctx, span, func() bool { return r.history.length() != known }); err != nil {
		return false, err
	}
	overdue = r.now() >= deadline
	return overdue, r.settle(ctx)
}

func (r *run) waiting(symptom string) {
	if r.Waiting != nil {
		r.Waiting(symptom)
	}
}
