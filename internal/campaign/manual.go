package campaign

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
)

// Manual is a person who starts the controller, and says when each step is to be taken.
type Manual struct {
	Launcher subject.Manual
	Ask      func(next string) run.Viewer
}

// makeByHand makes the first run that is wanted. What it shows is no verdict, since nothing tells when the controller was done.
func (c *campaign) makeByHand(ctx context.Context, e *entry) {
	c.mu.Lock()
	isFirst := e == c.planned[slices.IndexFunc(c.planned, func(e *entry) bool { return c.wants(e.Run) })]
	c.mu.Unlock()
	if !isFirst {
		c.leaveOut(e, impossible, "--manual makes one run; --only chooses it")
		return
	}
	planned := e.Unfolded()
	seen, goal, err := c.executeByHand(ctx, planned)
	if err != nil {
		if ctx.Err() == nil {
			c.conclude(e, verdict{}, err)
		}
		return
	}
	c.keep(e, seen)
	e.outcome.Fired, e.outcome.Seconds = seen.Fired, seen.Took.Seconds()
	failures := slices.DeleteFunc(judge.Judge(planned.Spec, seen, goal).Failures, func(f *judge.Failure) bool { return f.Note })
	state := "was right"
	if len(failures) > 0 {
		state = "was wrong: " + failures[0].Title()
	} else if e.Spec.Baseline != nil && goal.Baseline == nil {
		state = "met its expectations, and was compared with no baseline, which needs COMMAND"
	}
	c.finish(e, result.Inconclusive, "A run with --manual gives no verdict. Its end state "+state+".")
}

func (c *campaign) executeByHand(ctx context.Context, planned plan.Run) (seen *judge.Observation, goal judge.Goal, err error) {
	if len(c.Manual.Launcher.Args) > 0 {
		if goal, err = c.goal(ctx, planned, twice); err != nil {
			return nil, goal, err
		}
	}
	spec, launcher := planned.Spec, c.Manual.Launcher
	spec.Subject.Sandbox = scenario.SandboxOff
	ask := func(next string) run.Viewer { return c.Manual.Ask(c.secrets.Text(next)) }
	options := run.Options{Launcher: launcher, Goal: goal, Pace: run.Hurried, IdleTimeout: launcher.Traits().Prompt, Person: run.Person{Ask: ask}}
	seen, err = c.execute(ctx, planned.Scenario, spec, request{shownAs: planned.ID, Options: options, teachesNothing: true})
	return seen, goal, err
}
