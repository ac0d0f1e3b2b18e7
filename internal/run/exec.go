package run

import (
	"context"
	"fmt"
	"time"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// commands runs the user's commands and calls. It implements [scenario.Outside].
type commands struct {
	*world
	wait      *waiter
	workloads *workloadMarker
	kinds     *kindCheck
}

func (c *commands) Call(ctx context.Context, call scenario.Call) error {
	return c.externals[call.External].Call(ctx, call)
}

func (c *commands) Exec(ctx context.Context, command scenario.Exec, source scenario.Source) error {
	began, known := c.now(), c.history.length()
	if err := c.mustRun(ctx, command, source); err != nil {
		return err
	}
	c.noteCommandInputs(began, c.history.since(0)[known:])
	return c.kinds.recheckKinds()
}

// mustRun leaves the run unjudged if the command fails, since the controller has not been given its input.
func (c *commands) mustRun(ctx context.Context, command scenario.Exec, source scenario.Source) error {
	ending, err := c.runCommand(ctx, command, source)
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
func (c *commands) assertion(step scenario.Step) func(context.Context) (*expect.Miss, error) {
	var last ending
	return func(ctx context.Context) (*expect.Miss, error) {
		ending, err := c.runCommand(ctx, *step.Exec, step.Source)
		if err != nil || !ending.failed {
			return nil, err
		}
		if ending != last {
			last = ending
			c.note(fmt.Sprintf("the command fails (%s):\n%s", ending.state, ending.output))
		}
		return &expect.Miss{
			Expectation: scenario.Expectation{Source: step.Source},
			Object:      object.Key{Kind: "Command", Name: step.String()}, Want: "exit status 0", Got: ending.state,
		}, nil
	}
}

// noteCommandInputs credits a command with the changes that the controller did not make. Only a tap can tell them apart.
func (c *commands) noteCommandInputs(began time.Duration, records []record) {
	if c.seen.Untapped {
		return
	}
	written := map[object.Key]bool{}
	for _, e := range c.recorder.Events() {
		if e.At >= began && (e.IsWrite() || e.IsOthersWrite()) {
			written[e.Object] = true
		}
	}
	for _, rec := range records {
		input := trace.Input{At: rec.at, Step: c.step, Object: rec.Key(), Action: trace.Changed}
		switch {
		case rec.Old == nil:
			input.Action = trace.Created
		case rec.New == nil:
			input.Action = trace.Deleted
		case touchesOnlyStatus(rec.Change):
			input.Action = trace.StatusChanged
		}
		if !written[input.Object] && !c.workloads.isMarking(rec.Change) {
			c.seen.Inputs = append(c.seen.Inputs, input)
		}
	}
}
