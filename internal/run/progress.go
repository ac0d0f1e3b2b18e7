package run

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// slowActor is a part of the cluster that takes its time: the simulated node, or the stand-ins.
type slowActor interface {
	Advance(context.Context) ([]trace.Progress, error)
	// MayFail reports whether Fail has a fault to carry out.
	MayFail() bool
	Fail(context.Context) ([]trace.Progress, error)
}

func (w *waiter) slowActors() (actors []slowActor) {
	if w.pods.node != nil {
		actors = append(actors, w.pods.node)
	}
	if w.standIns != nil {
		actors = append(actors, w.standIns)
	}
	return actors
}

// advanceSlowActors lets the first that has anything to do take a step, and reports whether one has.
// Things fail only once nothing else is under way, so that what follows is due to that alone.
func (w *waiter) advanceSlowActors(ctx context.Context) (advanced bool, err error) {
	for _, actor := range w.slowActors() {
		if made, err := w.take(ctx, actor.Advance, true); err != nil || len(made) > 0 {
			return true, err
		}
	}
	for _, actor := range w.slowActors() {
		if !actor.MayFail() {
			continue
		}
		var before judge.Moment
		if w.seen.Outage == nil {
			before = w.moment()
		}
		if made, err := w.take(ctx, actor.Fail, false); err != nil || len(made) > 0 {
			w.noteSetbacks(before, made)
			return true, err
		}
	}
	return false, nil
}

// take notes each thing that a step has done as an input of the controller. What advances a Pod advances its workload too.
func (w *waiter) take(ctx context.Context, step func(context.Context) ([]trace.Progress, error), advances bool) ([]trace.Progress, error) {
	at := w.now()
	note := func(key object.Key, how string) {
		w.seen.Inputs = append(w.seen.Inputs, trace.Input{At: at, Step: w.step, Object: key, Action: trace.MarkedReady, How: how})
	}
	made, err := step(ctx)
	for _, progress := range made {
		note(object.KeyOf(progress.Object), progress.How)
		if workload, kept := object.WorkloadOf(progress.Object); advances && kept && !object.IsTerminating(progress.Object) {
			note(workload, string(trace.MarkedReady))
		}
	}
	if len(made) > 0 {
		w.pods.advancedAt = w.now()
		w.stirTaps()
		w.pods.resetPollDetection()
	}
	return made, err
}

func (w *waiter) noteSetbacks(before judge.Moment, made []trace.Progress) {
	if w.seen.Outage == nil {
		w.seen.Outage = &judge.Outage{Before: before}
	}
	outage := w.seen.Outage
	outage.LastSetback = w.now()
	for _, progress := range made {
		if key := object.WorkloadOrSelf(progress.Object); !slices.Contains(outage.Workloads, key) {
			outage.Workloads = append(outage.Workloads, key)
		}
	}
}
