package run

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/standin"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/external"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// world is what the parts of a run share.
type world struct {
	Options
	spec     scenario.Spec
	cluster  *cluster.Cluster
	recorder *trace.Recorder
	history  *history
	seen     *judge.Observation
	faults   *inject.Set
	// tap is nil if seen.Untapped.
	tap       *tap.Tap
	others    []*other
	externals map[string]*external.System
	// standIns is nil if the spec has none.
	standIns *standin.Set
	// redirect points the webhooks in a manifest at the controller.
	redirect func(*unstructured.Unstructured) *unstructured.Unstructured
	// clock is the controller's.
	clock func() time.Duration
	// zero is when a virtual one showed 0.
	zero atomic.Pointer[time.Time]
	// time is nil unless processes are on a virtual clock.
	time *subject.Timekeeper

	// holdsGarbage says that garbage is not collected. A controller in a Go test has it read from another goroutine.
	holdsGarbage atomic.Bool

	// lookedAt is the length that the history had just before the last moment was taken.
	lookedAt int

	shutdowns []shutdown

	step        int
	stepBeganAt time.Duration
	// spentOnSteps is the time that the harness itself took over the steps, and waitedInFault what they let pass under a fault.
	spentOnSteps, waitedInFault time.Duration
}

func newWorld(on *cluster.Cluster, spec scenario.Spec, options Options) *world {
	w := &world{
		Options: options, spec: spec, cluster: on,
		redirect: func(obj *unstructured.Unstructured) *unstructured.Unstructured { return obj },
		clock:    func() time.Duration { return 0 },
	}
	w.seen, w.recorder = w.newObservation(), trace.NewRecorder(w.now)
	w.faults, w.history = inject.New(w.recorder), newHistory(w.recorder, w.now)
	w.history.serverKeepsRealTime = options.Start.IsZero()
	w.history.origin.RealWorkloads = spec.Workloads == scenario.WorkloadsReal
	return w
}

func (w *world) newObservation() *judge.Observation {
	return &judge.Observation{Health: w.spec.Compare.Healthy, Deadline: w.Within, Untapped: w.Launcher.Traits().Untapped}
}

// beginAnew starts the records and the time of a live run. Its objects may hold times from since on.
func (w *world) beginAnew(since time.Time) {
	now := w.time.Now()
	w.Start, w.End = now, now.Add(w.End.Sub(w.Start))
	w.zero.Store(&now)
	w.recorder.Clear()
	w.history.beginAnew(since, now.Sub(since))
	w.seen, w.stepBeganAt, w.spentOnSteps, w.waitedInFault = w.newObservation(), 0, 0, 0
	w.seen.Virtual, w.seen.Live, w.shutdowns = true, true, nil
}

func (w *world) now() time.Duration { return w.clock() }

func (w *world) collectGarbage(ctx context.Context) (changed bool, err error) {
	if w.holdsGarbage.Load() {
		return false, w.cluster.Mirror.Sync(ctx)
	}
	return w.cluster.GC.Collect(ctx)
}

func (w *world) note(text string) { w.recorder.Record(trace.Event{Type: trace.Lifecycle, Text: text}) }

func (w *world) beginStep(number int) {
	w.step, w.stepBeganAt = number, w.now()
	w.recorder.SetStep(number)
	w.time.ResetPollDetection()
	w.stirTaps()
}

// stirTaps says that there is new work, however like the old it is.
func (w *world) stirTaps() {
	for _, t := range w.taps() {
		t.ResetPollDetection()
	}
}

func (w *world) moment() judge.Moment {
	w.lookedAt = w.history.length()
	objects := w.cluster.Mirror.Snapshot()
	return judge.Moment{At: w.now(), State: w.history.stateOf(objects), Snapshot: objects}
}

// breakDown ends a run that cannot go on, in the state that it is in.
func (w *world) breakDown() error {
	w.seen.End = w.moment()
	w.seen.Settled = w.seen.End
	return errEnded
}
