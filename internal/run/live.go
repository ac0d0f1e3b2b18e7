package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

// maxRuns keeps a live controller's clock short of the 10-hour resync, and bounds what piles up in it.
const maxRuns = 40

// Live is a cluster whose controller stays up for one run after another, on a virtual clock.
// The controller remembers the earlier runs, so a failure here is only a suspect. It is not safe for concurrent use.
type Live struct {
	run     *run
	restore *restorer
	runs    int
	// isSpoilt says that a run has left it in no state for another.
	isSpoilt bool
}

// StartLive sets up what the runs have in common.
func StartLive(ctx context.Context, on *cluster.Cluster, shared *Shared, options Options) (*Live, error) {
	r, err := open(on, shared.common, options)
	if err != nil {
		return nil, err
	}
	if err := inOrder(ctx, r.installer.setUp, r.observer.restBriefly); err != nil {
		r.close()
		return nil, err
	}
	shared.empty.CompareAndSwap(nil, emptyOf(r))
	return &Live{run: r, restore: newRestorer(r, shared)}, nil
}

// RunAndStayUp is [Run], and leaves the controller up if it can take another run that fits shared, which may be nil. Otherwise live is nil.
func RunAndStayUp(ctx context.Context, on *cluster.Cluster, spec scenario.Spec, shared *Shared, options Options) (seen *judge.Observation, live *Live, err error) {
	began := time.Now()
	r, err := open(on, spec, options)
	if err != nil {
		return nil, nil, err
	}
	if seen, err = r.fromTheStart(ctx, began); err != nil || shared == nil || shared.empty.Load() == nil || r.isSpoilt() {
		r.close()
		return seen, nil, err
	}
	return seen, &Live{run: r, restore: newRestorer(r, shared)}, nil
}

func (r *run) isSpoilt() bool {
	touchedCRD := slices.ContainsFunc(r.seen.Inputs, func(input trace.Input) bool { return input.Object.IsCRD() })
	isDisturbed := r.disturber.strikesCluster() || len(r.tool.webhooks) > 0
	return !r.seen.Completed() || r.seen.Waiver != nil || touchedCRD || isDisturbed || r.controller.status != running || r.pods.restless || r.time.Spins()
}

// Close stops all that runs. It leaves the cluster as it is.
func (l *Live) Close() { l.run.close() }

// IsReusable reports whether it can take another run.
func (l *Live) IsReusable() bool { return !l.isSpoilt && l.runs < maxRuns }

// Run is [Run] for a spec that fits what it shares. An error says nothing of the controller, unless it [BlamesSteps].
func (l *Live) Run(ctx context.Context, spec scenario.Spec, options Options) (*judge.Observation, error) {
	r, began := l.run, time.Now()
	l.runs, l.isSpoilt = l.runs+1, true
	r.spec, r.Options = spec, options
	defer r.time.Use(subject.Long)()
	if err := l.restore.reach(ctx, l.forget); err != nil {
		return nil, errors.New("cannot begin a live run: " + err.Error()) // It is no fault of the steps.
	}
	seen, err := r.observe(ctx, began, r.dryRun, r.takeSteps, r.conclude, r.readWarnings)
	l.isSpoilt = err != nil && !BlamesSteps(err) || r.isSpoilt()
	return seen, err
}

// forget begins a run's records, as if the objects had just been given. The oldest of them that holds a time was made at since.
func (l *Live) forget(given []object.Key, since time.Time) {
	r := l.run
	r.beginAnew(since)
	r.controller.startedAtStep, r.controller.disturbedAt, r.pods.advancedAt, r.failedStep = 0, time.Time{}, 0, nil
	r.seen.Inputs = slices.Clone(l.restore.empty.inputs)
	for _, key := range given {
		r.seen.Inputs = append(r.seen.Inputs, trace.Input{Object: key, Action: trace.Created})
	}
}
