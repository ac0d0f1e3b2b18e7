// Package run carries out one run: one order with one set of faults, on a clean cluster with a fresh
// controller, or on a [Live] one. It observes, and leaves the verdict to the judge.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

// Pace says how long a run waits for a controller that seems to be idle. On a virtual clock every run waits.
type Pace int

// The paces.
const (
	// Normal ends as soon as all is right, and waits for the deadline while it is not.
	Normal Pace = iota
	// Patient waits for the deadline even when all is right, to see that it stays so.
	Patient
	// Hurried never waits for real time. What it shows is a lead, not a verdict.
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
	// Patience, if set, is a later one. A controller that gets there by then passes, with a note.
	Patience time.Duration
	// PutsOff is how long after a step the controller is known to do some of its work, by a timer.
	PutsOff time.Duration
	// Start, if set, puts the run's processes on a virtual clock that begins then. The run lasts at least until End.
	Start, End time.Time
	// StopsLater puts off each stop of a passTime step.
	StopsLater time.Duration
	// Horizon is how long a controller that misses the deadline is watched before it is restarted.
	Horizon time.Duration
	// IdleTimeout, if set, makes a hurried run skip its restart, and gives the controller only this long to become idle after a step.
	IdleTimeout time.Duration
	// Steady, if set, lets a run go without its restart when idle if others have tried it on the same end state.
	Steady *Steady
	// ChecksSetUp ends the run before its first step, unless the controller gets to the state of Goal.Start in time.
	ChecksSetUp bool
	// JudgesMissingObjects makes it a miss, and no error, that a step does not find its object.
	JudgesMissingObjects bool
	// KnownToStart says that the controller has got to work in another run, so that an early exit is a crash.
	KnownToStart bool
	// Explained, unless it is nil, are symptoms whose cause is known. A run whose end state has had one for a moment hurries from there.
	Explained []string
	// Masker, if set, learns the values of the run's Secrets: always if it is cold, and else with an error. A run masks nothing itself.
	Masker *redact.Masker
	Person
	// DryRuns, if set, takes the place of the steps. It may ask whether the server would take an object as an update.
	DryRuns func(try func(*unstructured.Unstructured) error)
}

// Person is how somebody watches a run, or paces it. The zero value is nobody.
type Person struct {
	// Listen is told of each event while the run goes on, once the masker knows its secrets.
	Listen func(trace.Event)
	// Hold is asked at a missed deadline, with nil, and at the end. If it gives a viewer, the run stands still for that and ends with [ErrHeld].
	Hold func(seen *judge.Observation) Viewer
	// FailsAt is the time of the stop at which to ask Hold, since only the restart there tells that it fails.
	FailsAt time.Duration
	// Ask gives the viewer that the run waits for before each step and before its last look.
	Ask func(next string) Viewer
}

// maxEarlier bounds the states between steps that a run keeps.
const maxEarlier = 32

// errEnded stops a run whose verdict is already in its observation.
var errEnded = errors.New("the run has ended")

// run is the parts of one run. Each knows only those before it.
type run struct {
	*world
	controller *controller
	pods       *podRunner
	striker    *podStriker
	wait       *waiter
	loops      *loopFinder
	observer   *observer
	roles      *roleTester
	diagnoser  *diagnoser
	commands   *commands
	checks     *checker
	writer     *writer
	disturber  *disturber
	tool       *otherTool
	installer  *installer
	follower   *follower
	holder     *holder
	// failedStep is the step that could not be taken, if any.
	failedStep *scenario.Step
	close      func()
}

func newRun(w *world) *run {
	workloads, kinds := &workloadMarker{w}, &kindCheck{world: w}
	r := &run{world: w, controller: &controller{world: w}, pods: &podRunner{world: w}, follower: &follower{world: w}}
	r.wait = &waiter{world: w, controller: r.controller, workloads: workloads, pods: r.pods, others: &otherControllers{world: w}}
	r.striker = &podStriker{world: w, pods: r.pods, wait: r.wait}
	r.loops = &loopFinder{w, r.wait}
	r.observer = &observer{w, r.wait}
	r.roles = &roleTester{w, r.controller, r.wait, r.observer}
	r.holder = &holder{world: w, controller: r.controller, wait: r.wait, follower: r.follower}
	r.diagnoser = &diagnoser{w, r.controller, r.wait, r.loops, r.observer, r.roles, r.holder}
	r.commands = &commands{w, r.wait, workloads, kinds}
	r.checks = &checker{w, r.loops, r.observer, r.diagnoser, r.commands}
	r.writer = &writer{w, r.controller, r.wait, workloads, r.checks, map[object.Key]scenario.Object{}}
	r.disturber = &disturber{w, r.controller, r.wait, r.striker}
	r.tool = &otherTool{world: w, wait: r.wait, writer: r.writer}
	r.installer = &installer{world: w, controller: r.controller, pods: r.pods, wait: r.wait, kinds: kinds, commands: r.commands, writer: r.writer, disturber: r.disturber}
	r.writer.addStandIns()
	r.wait.others.prepare = r.installer.prepareOthers
	return r
}

// Run carries out a flat spec. An error means that the run cannot be judged; a
// [*scenario.Error] that the spec is to blame.
func Run(ctx context.Context, on *cluster.Cluster, spec scenario.Spec, options Options) (*judge.Observation, error) {
	began := time.Now()
	r, err := open(on, spec, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.fromTheStart(ctx, began)
}

func (r *run) fromTheStart(ctx context.Context, began time.Time) (*judge.Observation, error) {
	defer r.follower.start()()
	if r.Pace == Hurried {
		defer r.time.Use(subject.Long)()
	}
	return r.observe(ctx, began, r.installer.setUp, r.dryRun, r.checks.checkSetUp, r.takeSteps, r.conclude, r.readWarnings)
}

func open(on *cluster.Cluster, spec scenario.Spec, options Options) (*run, error) {
	if err := Supports(options.Launcher, on.Site(), spec); err != nil {
		return nil, err
	}
	w := newWorld(on, spec, options)
	stopClock, err := w.startClock()
	if err != nil {
		return nil, err
	}
	r := newRun(w)
	r.close = func() {
		r.holder.close()
		r.installer.close()
		r.tool.close()
		stopClock()
	}
	return r, nil
}

// observe goes through the phases, and sums up what they have shown.
func (r *run) observe(ctx context.Context, began time.Time, phases ...func(context.Context) error) (*judge.Observation, error) {
	err := inOrder(ctx, phases...)
	if !errors.Is(err, ErrHeld) {
		err = r.roles.tryOnFailure(ctx, err, r.retakeStep)
	}
	hasFailed := err != nil && !errors.Is(err, errEnded)
	if hasFailed || !r.seen.Live {
		r.history.teach(r.Masker)
	}
	if hasFailed {
		return nil, err
	}
	r.seen.Took = time.Since(began)
	r.seen.Fired, r.seen.Unfired = append(r.faults.Fired(), r.seen.Fired...), r.faults.Unfired()
	r.seen.Events = trace.Attribute(r.recorder.Events(), r.seen.Inputs, r.seen.Untapped)
	r.seen.Lives = r.history.lives(r.seen.End.At)
	r.seen.CreatedCRDs = r.createdCRDs()
	r.seen.Breach, _ = expect.FirstBreach(r.spec.Never, r.history.changes())
	r.pods.observe()
	r.observeStandIns()
	r.seen.Elected = r.tap != nil && r.tap.WasElected()
	r.wait.others.observe()
	r.observeRights()
	r.controller.noticeRecoveredPanics()
	if err := r.holder.offer(ctx, r.seen); err != nil {
		return nil, err
	}
	return r.seen, nil
}

// Supports returns an error that names what in spec cannot be done to the launcher's controllers on the site.
func Supports(launcher subject.Launcher, site cluster.Site, spec scenario.Spec) error {
	platform := scenario.Platform{Deployed: launcher.Traits().Untapped, HasNodes: site.Full, ReachesNodes: site.Nodes != nil, HasPrevious: launcher.Traits().HasPrevious}
	if err := platform.Supports(spec.Steps); err != nil {
		return err
	}
	if err := checkPrograms(spec, platform.Deployed); err != nil {
		return err
	}
	if err := launcher.Supports(spec); err != nil {
		return stepError{err}
	}
	return nil
}

func (r *run) runner() scenario.Runner {
	return scenario.Runner{
		Cluster: r.writer, Controller: r.controller, Others: r.wait.others, Faults: r.disturber, Pods: r.striker, Outside: r.commands, Checks: r.checks,
		Upgrader: &upgrader{r.world, r.controller}, Tool: r.tool,
		Calendar: &calendar{world: r.world, wait: r.wait, loops: r.loops, observer: r.observer, diagnoser: r.diagnoser, disturber: r.disturber},
	}
}

// retakeStep takes once more the write that the server has refused, if that is how the run ended.
func (r *run) retakeStep(ctx context.Context) error {
	if r.failedStep == nil || r.failedStep.Disturbs() {
		return nil
	}
	return r.failedStep.Take(ctx, r.runner())
}

func (r *run) dryRun(ctx context.Context) error {
	if r.DryRuns == nil {
		return nil
	}
	r.DryRuns(func(obj *unstructured.Unstructured) error { return r.cluster.Writer.DryRun(ctx, obj) })
	return r.breakDown()
}

func (r *run) takeSteps(ctx context.Context) error {
	var previous time.Time
	for i, step := range r.spec.Steps {
		if effect := step.Effect(); !effect.Waits && !effect.Checks {
			if err := r.observer.awaitRetries(ctx, previous); err != nil {
				return err
			}
			previous = time.Now()
		}
		if err := r.holder.ask(ctx, fmt.Sprintf("take step %d of %d, %s", i+1, len(r.spec.Steps), step)); err != nil {
			return err
		}
		r.beginStep(i + 1)
		r.pods.resetPollDetection()
		event := trace.Event{Type: trace.Step, Text: step.String()}
		if len(step.Apply) > 0 {
			event.Object = r.KeyOf(step.Apply[0])
		}
		r.recorder.Record(event)
		began, before, inputs := r.now(), r.cluster.Mirror.Snapshot(), len(r.seen.Inputs)
		origin := r.history.originNow()
		if err := step.Take(ctx, r.runner()); err != nil {
			r.failedStep = &step
			return err
		}
		if !step.IsCheck() {
			r.seen.ActedAt = r.now()
		}
		if slices.ContainsFunc(r.seen.Inputs[inputs:], func(input trace.Input) bool { return input.Action != trace.MarkedReady }) {
			r.seen.Earlier = append(r.seen.Earlier[max(0, len(r.seen.Earlier)+1-maxEarlier):], state.Of(before, origin))
		}
		if err := r.wait.settle(ctx); err != nil {
			return err
		}
		if effect := step.Effect(); !effect.Waits && !effect.Checks {
			r.spentOnSteps += r.now() - began
		}
	}
	return nil
}

// conclude ends the faults, and then checks the end state.
func (r *run) conclude(ctx context.Context) error {
	lastStepAt := r.now()
	for _, input := range r.seen.Inputs {
		if input.Action != trace.MarkedReady {
			lastStepAt = input.At
		}
	}
	if err := inOrder(ctx, r.tool.releaseAll, r.disturber.endFaults); err != nil {
		return err
	}
	if err := r.holder.ask(ctx, "check the end state and finish"); err != nil {
		return err
	}
	return r.checks.checkEnd(ctx, lastStepAt)
}

func inOrder(ctx context.Context, phases ...func(context.Context) error) error {
	return each(ctx, phases, func(ctx context.Context, phase func(context.Context) error) error { return phase(ctx) })
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	for _, item := range items {
		if err := do(ctx, item); err != nil {
			return err
		}
	}
	return nil
}
