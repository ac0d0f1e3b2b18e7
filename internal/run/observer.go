package run

import (
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// externalPoll is how often an external system is read, since no watch tells of its changes.
	externalPoll = 250 * time.Millisecond
	// longestBackOff is that of client-go's work queues.
	longestBackOff = 1000 * time.Second
)

// target is what the controller has to bring about.
type target struct {
	expectations []scenario.Expectation
	// differences, if set, lists where a state is not yet the right one.
	differences func(state.State) []state.Difference
	// check, if set, tests what no expectation can state.
	check func(context.Context) (*expect.Miss, error)
}

// assertPoll is how often a failing assert is tried while nothing changes.
const assertPoll = time.Second

// observer holds the cluster against a target, for as long as the controller is given to meet it.
type observer struct {
	*world
	wait *waiter
}

// allowance is the deadline, stretched where the harness was slow over the steps, or let time pass
// under a fault: a back-off that began then has grown to about that length.
func (o *observer) allowance() time.Duration {
	if o.hurries() {
		return hurriedLook
	}
	return min(max(o.Within, o.spentOnSteps*5/4), 3*o.Within) + o.stretch()
}

func (o *observer) stretch() time.Duration { return min(o.waitedInFault, longestBackOff) * 5 / 4 }

// look takes the present moment, and says in what way it falls short of the target, if any.
func (o *observer) look(ctx context.Context, want target) (moment judge.Moment, shortfall string, err error) {
	moment = o.moment()
	for _, expectation := range want.expectations {
		if expectation.External == nil {
			for _, miss := range expect.CheckAll(expectation, moment.Snapshot) {
				miss.Object = o.placed(miss.Object)
				moment.Misses = append(moment.Misses, miss)
			}
			continue
		}
		document, found, err := o.externals[expectation.External.Name].Read(ctx, expectation.External.Path)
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

// await waits until the controller is idle with the target met, or the deadline has passed.
func (o *observer) await(ctx context.Context, want target, deadline time.Duration) (met bool, err error) {
	for overdue := o.hurries(); ; {
		_, shortfall, err := o.look(ctx, want)
		if err != nil || shortfall == "" || overdue {
			return shortfall == "", err
		}
		if overdue, err = o.nextIdle(ctx, want, deadline); err != nil {
			return false, err
		}
	}
}

// hold watches a target that is met until the deadline. One lapse may be the
// controller at work on the last step; a second is a state that does not hold.
func (o *observer) hold(ctx context.Context, want target, deadline time.Duration) (met bool, err error) {
	defer o.time.Use(subject.Long)()
	lapses, held := 0, true
	for overdue := false; ; {
		moment, shortfall, err := o.look(ctx, want)
		if err != nil {
			return false, err
		}
		holds := len(moment.Misses) == 0
		if held && !holds {
			lapses++
		}
		held = holds
		if overdue || lapses > 1 {
			o.seen.End, o.seen.Relapsed = moment, !holds
			return shortfall == "", nil
		}
		if overdue, err = o.nextIdle(ctx, want, deadline); err != nil {
			return false, err
		}
	}
}

// nextIdle waits for a change or the deadline, and then until the controller is idle, so that one that is busy is never judged.
func (o *observer) nextIdle(ctx context.Context, want target, deadline time.Duration) (overdue bool, err error) {
	span, known := deadline-o.now(), o.history.length()
	if slices.ContainsFunc(want.expectations, func(e scenario.Expectation) bool { return e.External != nil }) {
		span = min(span, o.pollAfter(externalPoll))
	}
	if want.check != nil {
		span = min(span, o.pollAfter(assertPoll))
	}
	hasChanged := func() bool {
		news := o.history.since(0)[known:]
		known += len(news)
		return slices.ContainsFunc(news, func(rec record) bool { return len(want.expectations) > 0 || !o.isHeartbeat(rec) })
	}
	// A loop would wake it before any time had passed.
	woken := false
	if err := o.wait.sleep(ctx, span, func() bool { woken = woken || hasChanged(); return woken && !o.time.Spins() }); err != nil {
		return false, err
	}
	overdue = o.now() >= deadline
	return overdue, o.wait.settle(ctx)
}
