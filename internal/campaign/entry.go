package campaign

import (
	"context"
	"fmt"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/run"
)

// omission is why a planned run has no verdict.
type omission int

const (
	endedEarly omission = iota + 1
	outOfBudget
	onlyListed
	// impossible is that of a run that no budget would make.
	impossible
)

// entry is a planned run, folded, and what came of it.
type entry struct {
	plan.Run
	outcome result.Run
	// omission is zero once the run has been judged.
	omission omission
	checks   []result.Check
	// fields are those that it edits.
	fields []*edits.Field
	// setAside counts by rule. completed says that all its steps were taken, and failed that it showed a failure or a note.
	setAside          map[string]int
	completed, failed bool
	// isBase says that faults are to be planned from it, which takes a cold run.
	isBase bool
	// tried, if set, is a live run of it that a search has made.
	tried *judge.Observation
	// place orders the report, since the runs are planned in no fixed order.
	place int
}

// admit adds to the plan those of the runs that are new and belong to this shard. Their place orders the report.
func (c *campaign) admit(place int, runs ...plan.Run) (entries []*entry) {
	c.mu.Lock()
	for _, run := range runs {
		if run.Derived && c.derived[run.ID] {
			continue
		}
		// Only sees the runs of all shards, or it could not tell a mistyped pattern from another shard's.
		if (c.wants(run) || c.isReference(run)) && run.InShard(c.Shard, c.positions) {
			entries = append(entries, &entry{
				Run: run.Folded(), place: place, omission: endedEarly,
				outcome: result.Run{Outcome: result.Skipped, Message: "the invocation ended early"},
			})
		}
		if run.Derived {
			c.derived[run.ID] = true
		} else {
			c.positions++
			fmt.Fprintln(c.digest, run.ID, plan.DescribeSpec(run.Spec))
			c.findings.pin(run.Scenario)
		}
	}
	c.planned = append(c.planned, entries...)
	c.mu.Unlock()
	c.progress(func(p result.Progress) { p.Planned(len(entries)) })
	return entries
}

// enqueue admits runs, and has each made in its turn.
func (c *campaign) enqueue(ctx context.Context, place int, runs ...plan.Run) []*entry {
	defer c.scheduler.pause()()
	entries := c.admit(place, runs...)
	for _, e := range entries {
		c.scheduler.add(e.Run, func() { c.work(ctx, e) })
	}
	return entries
}

// enqueueBase has a run made in its turn, and then calls derive. That happens for another shard's run too, for the sake of its trace.
func (c *campaign) enqueueBase(ctx context.Context, place int, run plan.Run, derive func()) {
	entries := c.admit(place, run)
	c.scheduler.add(run, func() {
		for _, e := range entries {
			e.isBase = true
			c.work(ctx, e)
		}
		derive()
	})
}

func (c *campaign) wants(run plan.Run) bool { return c.Only == nil || c.Only(run) }

// work examines an entry, if there is still time. It returns the verdict if that is a live one.
func (c *campaign) work(ctx context.Context, e *entry) (live *verdict) {
	switch {
	case ctx.Err() != nil:
	case c.budget.isSpent() && !c.isReference(e.Run):
		c.leaveOut(e, outOfBudget, errOverBudget.Error())
	case c.Manual != nil && c.wants(e.Run):
		c.makeByHand(ctx, e)
	case c.Lists, c.Manual != nil:
		if c.isReference(e.Run) {
			// The rest of the plan depends on its patience. Its baseline has the same error.
			_, _ = c.makeOnce(ctx, e.Run, request{Options: run.Options{Pace: run.Patient}})
		}
		c.leaveOut(e, onlyListed, "it was only listed")
	default:
		return c.makePlanned(ctx, e)
	}
	return nil
}

func (c *campaign) leaveOut(e *entry, why omission, message string) {
	e.omission = why
	c.finish(e, result.Skipped, message)
}

func (c *campaign) finish(e *entry, outcome result.Outcome, message string) {
	if outcome != result.Skipped {
		e.omission = 0
	}
	e.outcome.Outcome, e.outcome.Message = outcome, message
	c.progress(func(p result.Progress) { p.Finished(e.described()) })
}
