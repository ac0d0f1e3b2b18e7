// Package run carries out one run: one order with one set of faults, on a
// clean cluster, with a fresh subject. It observes, and leaves the verdict to the judge.
package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/external"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// Pace says how long a run waits for a subject that seems to be at rest.
type Pace int

// The paces.
const (
	// Normal ends as soon as all is right, and waits for the deadline while it is not.
	Normal Pace = iota
	// Patient waits for the deadline even when all is right, to see that it stays so.
	Patient
	// Hurried never waits. What it shows is a lead, not a verdict.
	Hurried
)

// Options says how to carry out a run.
type Options struct {
	Launcher subject.Launcher
	// Experiments carries out experiment steps. Default: they are refused.
	Experiments Experimenter
	Goal        judge.Goal
	Pace        Pace
	// Within is the deadline to converge.
	Within time.Duration
	// Horizon is how long a subject that misses the deadline is watched before it is restarted.
	Horizon time.Duration
	// Steady, if set, lets a run go without its restart at rest if others have tried it on the same end state.
	Steady *Steady
	// ChecksSetUp ends the run before its first step, unless the controller gets to the state of Goal.Start in time.
	ChecksSetUp bool
	// JudgesLacks makes it a miss, and no error, that a step does not find its object.
	JudgesLacks bool
	// KnownToStart says that the controller has got to work in another run, so that an early exit is a crash.
	KnownToStart bool
	// Waiting, if set, is called when the run starts to wait and so needs no CPU, with what it waits for.
	Waiting func(symptom string)
	// Missed, if set, is called when the subject has missed the deadline.
	Missed func()
	// Secrets, if set, is given the values of the run's Secrets, even if it ends in an error. A run masks nothing itself.
	Secrets func(redact.Values)
}

// errEnded stops a run whose verdict is already in its observation.
var errEnded = errors.New("the run has ended")

type run struct {
	Options
	spec     scenario.Spec
	cluster  *cluster.Cluster
	recorder *trace.Recorder
	faults   *inject.Set
	subject  subject.Subject
	// Exactly one of tap and deployed is set.
	tap       *tap.Tap
	deployed  subject.Deployed
	externals map[string]*external.System
	// redirect points webhooks at the subject. It is nil in a scenario with none.
	redirect redirector
	// inherited are the given objects that an earlier run has placed.
	inherited []*unstructured.Unstructured
	history   *history
	seen      *judge.Observation
	closers   []func()
	// unknownKinds are those that the spec names and a command has yet to install.
	unknownKinds []kindUse

	kubelet
	step int
	// spentOnSteps is the time that the harness itself took over the steps.
	spentOnSteps time.Duration
	// waitedInFault is the time that the steps let pass under a fault.
	waitedInFault time.Duration
}

// Run carries out a flat spec. An error means that the run cannot be judged; a
// [*scenario.Error] that the spec is to blame.
func Run(ctx context.Context, on *cluster.Cluster, spec scenario.Spec, options Options) (*judge.Observation, error) {
	if err := Supports(options.Launcher, on.Site(), spec); err != nil {
		return nil, err
	}
	r := &run{Options: options, spec: spec, cluster: on}
	r.seen = &judge.Observation{Deadline: options.Within, Untapped: options.Launcher.Traits().Untapped}
	r.recorder = trace.NewRecorder(r.now)
	r.faults = inject.New(r.recorder)
	r.history = newHistory(r.recorder, r.now)
	defer func() {
		for _, release := range slices.Backward(r.closers) {
			release()
		}
	}()
	var err error
	for _, phase := range []func(context.Context) error{r.setUp, r.checkSetUp, r.takeSteps, r.conclude} {
		if err = phase(ctx); err != nil {
			break
		}
	}
	if r.Secrets != nil {
		r.Secrets(r.history.knownSecrets())
	}
	if err != nil && !errors.Is(err, errEnded) {
		return nil, err
	}
	r.complete()
	return r.seen, nil
}

// complete adds to the observation what is read off the records.
func (r *run) complete() {
	r.seen.Fired, r.seen.Unfired = append(r.faults.Fired(), r.seen.Fired...), r.faults.Unfired()
	r.seen.Events = r.recorder.Events()
	r.noticeRecoveredPanics()
	r.seen.Lives = r.history.lives(r.seen.End.At)
	r.seen.Breach, _ = expect.FirstBreach(r.spec.Never, r.history.changes())
}

// breakDown ends a run that cannot go on, in the state that it is in.
func (r *run) breakDown() error {
	r.seen.End = judge.Moment{At: r.now(), State: r.history.stateOf(r.cluster.Snapshot())}
	r.seen.Settled = r.seen.End
	return errEnded
}

func (r *run) now() time.Duration {
	if r.subject == nil {
		return 0
	}
	return r.subject.Elapsed()
}

func (r *run) note(text string) { r.recorder.Record(trace.Event{Type: trace.Lifecycle, Text: text}) }
