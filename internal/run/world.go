package run

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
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
	// redirect points the webhooks in a manifest at the controller.
	redirect func(*unstructured.Unstructured) *unstructured.Unstructured
	// clock is the controller's.
	clock func() time.Duration
	// time is nil unless processes are on a virtual clock.
	time *subject.Timekeeper

	// holdsGarbage says that garbage is not collected. A controller in a Go test has it read from another goroutine.
	holdsGarbage atomic.Bool

	step        int
	stepBeganAt time.Duration
	// spentOnSteps is the time that the harness itself took over the steps, and waitedInFault what they let pass under a fault.
	spentOnSteps, waitedInFault time.Duration
}

func newWorld(on *cluster.Cluster, spec scenario.Spec, options Options) *world {
	w := &world{
		Options: options, spec: spec, cluster: on,
		seen:     &judge.Observation{Health: spec.Compare.Healthy, Deadline: options.Within, Untapped: options.Launcher.Traits().Untapped},
		redirect: func(obj *unstructured.Unstructured) *unstructured.Unstructured { return obj },
		clock:    func() time.Duration { return 0 },
	}
	w.recorder = trace.NewRecorder(w.now)
	w.faults, w.history = inject.New(w.recorder), newHistory(w.recorder, w.now)
	w.history.serverKeepsRealTime = options.Start.IsZero()
	w.history.origin.RealWorkloads = spec.Workloads == scenario.WorkloadsReal
	return w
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
	w.time.Stir()
	w.stirTaps()
}

// stirTaps says that there is new work, however like the old it is.
func (w *world) stirTaps() {
	for _, t := range w.taps() {
		t.Stir()
	}
}

func (w *world) waiting(symptom string) {
	if w.Waiting != nil {
		w.Waiting(symptom)
	}
}

func (w *world) moment() judge.Moment {
	objects := w.cluster.Mirror.Snapshot()
	return judge.Moment{At: w.now(), State: w.history.stateOf(objects), Snapshot: objects}
}

// breakDown ends a run that cannot go on, in the state that it is in.
func (w *world) breakDown() error {
	w.seen.End = w.moment()
	w.seen.Settled = w.seen.End
	return errEnded
}
