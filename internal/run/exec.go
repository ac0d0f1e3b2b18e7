package run

import (
	"context"
	"fmt"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/object"
)

// assertPoll is how often a failing assert is tried while nothing changes.
const assertPoll = time.Second

func (r *run) exec(ctx context.Context, step scenario.Step) error {
	if step.Exec.Assert {
		return r.awaitMidRun(ctx, target{check: r.assertion(step)})
	}
	began, known := r.now(), r.history.length()
	if err := r.mustRun(ctx, *step.Exec, step.Source); err != nil {
		return err
	}
	r.noteCommandInputs(began, r.history.since(0)[known:])
	return r.recheckKinds()
}

// mustRun leaves the run unjudged if the command fails, since the subject has not been given its input.
func (r *run) mustRun(ctx context.Context, command scenario.Exec, source scenario.Source) error {
	ending, err := r.runCommand(ctx, command, source)
	switch {
	case err != nil:
		return err
	case ending.overdue:
		return stepError{fmt.Errorf("%s: the command did not end within %s", source, execLimit)}
	case ending.failed && !command.IgnoreFailure:
		return stepError{fmt.Errorf("%s: the command ended with %s:\n%s", source, ending.state, ending.output)}
	}
	return nil
}

// assertion returns the check that a step's command succeeds. The trace gets each new way in which it fails.
func (r *run) assertion(step scenario.Step) func(context.Context) (*expect.Miss, error) {
	var last ending
	return func(ctx context.Context) (*expect.Miss, error) {
		ending, err := r.runCommand(ctx, *step.Exec, step.Source)
		if err != nil || !ending.failed {
			return nil, err
		}
		if ending != last {
			last = ending
			r.note(fmt.Sprintf("the command fails (%s):\n%s", ending.state, ending.output))
		}
		return &expect.Miss{
			Expectation: scenario.Expectation{Source: step.Source},
			Object:      object.Key{Kind: "Command", Name: step.String()}, Want: "exit status 0", Got: ending.state,
		}, nil
	}
}

// isAsserting reports whether the present step waits for a command to succeed.
func (r *run) isAsserting() bool {
	if r.step < 1 || r.step > len(r.spec.Steps) {
		return false
	}
	command := r.spec.Steps[r.step-1].Exec
	return command != nil && command.Assert
}

// noteCommandInputs credits a command with the changes that the subject did not make. Only a tap can tell them apart.
func (r *run) noteCommandInputs(began time.Duration, records []record) {
	if r.tap == nil {
		return
	}
	written := map[object.Key]bool{}
	for _, e := range r.recorder.Events() {
		if e.At >= began && e.IsWrite() {
			written[e.Object] = true
		}
	}
	for _, rec := range records {
		input := judge.Input{At: rec.at, Step: r.step, Object: rec.Key(), Action: judge.Changed}
		switch {
		case rec.Old == nil:
			input.Action = judge.Created
		case rec.New == nil:
			input.Action = judge.Deleted
		case touchesOnlyStatus(rec.Change):
			input.Action = judge.StatusChanged
		}
		if !written[input.Object] && !r.isStandIns(rec.Change) {
			r.seen.Inputs = append(r.seen.Inputs, input)
		}
	}
}

// isStandIns picks the change by which the stand-in has made a workload ready.
func (r *run) isStandIns(change object.Change) bool {
	return r.marksReady() && change.Old != nil && change.New != nil && touchesOnlyStatus(change) &&
		workload.ReadyStatus(change.Old) != nil && workload.ReadyStatus(change.New) == nil
}
