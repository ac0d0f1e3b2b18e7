package campaign

import (
	"context"
	"fmt"
	"sync"

	"github.com/reconverge/reconverge/internal/execute"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

const (
	// maxRepeats is how often a failure is tried again before it counts as not recurring.
	maxRepeats = 3
	// maxShrinks bounds the runs spent on making one failure simpler.
	maxShrinks = 60
)

// group is the failures that have one cause.
type group struct {
	signature string
	// Under the campaign's lock: the first few failures, and whether one has recurred.
	witnesses []verdict
	confirmed bool

	// Written by the group's investigation alone.
	best               verdict
	recurred, attempts int
}

// file adds a failed run to its group, and starts to investigate a new one.
func (c *campaign) file(ctx context.Context, e *entry, v verdict, early *repeat) {
	c.mu.Lock()
	g := c.groupOf(v.failure)
	isNew := g == nil
	if isNew {
		g = &group{signature: v.failure.Signature(), best: v}
		c.groups = append(c.groups, g)
	}
	if len(g.witnesses) < maxRepeats {
		g.witnesses = append(g.witnesses, v)
	}
	e.group = g
	c.mu.Unlock()

	outcome := result.Failed
	if v.failure.Doubt != "" {
		outcome = result.Passed
	}
	c.finish(e, outcome, v.failure.Tell())
	if isNew && outcome == result.Failed {
		c.background.Go(func() { c.investigate(ctx, g, early) })
	} else {
		early.cancel()
	}
}

func (c *campaign) groupOf(failure *judge.Failure) *group {
	for _, g := range c.groups {
		if g.signature == failure.Signature() {
			return g
		}
	}
	return nil
}

func (c *campaign) isConfirmed(failure *judge.Failure) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groupOf(failure)
	return g != nil && g.confirmed
}

// investigate repeats a failure, announces it, and shrinks it.
func (c *campaign) investigate(ctx context.Context, g *group, next *repeat) {
	announce := sync.OnceFunc(func() {
		if finding := c.describe(g.best); c.Accept[finding.ID] == "" {
			c.tell(func(p result.Progress) { p.Found(finding) })
		}
	})
	var simplest *plan.Run
	for ; g.recurred == 0 && g.attempts < maxRepeats && ctx.Err() == nil; next = nil {
		c.mu.Lock()
		g.best = g.witnesses[min(g.attempts, len(g.witnesses)-1)]
		c.mu.Unlock()
		if next == nil {
			next = c.startRepeat(ctx, g.best.run)
		}
		select {
		case <-next.missed:
			// The repeat now only waits, so this is the time for the rest of the work.
			announce()
			simplest = c.shrink(ctx, g.best)
		case <-next.done:
		}
		<-next.done
		if ctx.Err() != nil {
			return
		}
		g.attempts++
		if again := next.verdict; isSameFailure(g.best.failure, again.failure) {
			g.recurred++
			if again.failure.Class == result.Slow {
				g.best = again
			}
		}
	}
	if g.recurred == 0 {
		return
	}
	c.mu.Lock()
	g.confirmed = true
	c.mu.Unlock()
	announce()
	if simplest == nil {
		simplest = c.shrink(ctx, g.best)
	}
	if simplest != nil && plan.Digest(simplest.Spec) != plan.Digest(g.best.run.Spec) {
		c.verify(ctx, g, *simplest)
	}
}

// shrink looks for a simpler run that shows the same failure. It hurries, so its answer has yet to be verified.
func (c *campaign) shrink(ctx context.Context, v verdict) *plan.Run {
	if c.shrinker == nil {
		return nil
	}
	tries, last := 0, v.failure
	simplest := c.shrinker(v.run, func(candidate plan.Run, stepsChanged bool) bool {
		if tries++; tries > maxShrinks || c.overBudget() {
			return false
		}
		got, err := c.attempt(ctx, candidate, request{Options: execute.Options{Pace: execute.Hurried}})
		if err != nil || !isSameFailure(last, got.failure) {
			return false
		}
		// With fewer steps the blame may rightly fall elsewhere, as long as the same thing is wrong.
		if got.failure.Signature() != last.Signature() && (!stepsChanged || got.failure.Object.Kind != last.Object.Kind) {
			return false
		}
		last = got.failure
		return true
	})
	return &simplest
}

// verify makes a shrunk run the group's best, if it fails in earnest too.
func (c *campaign) verify(ctx context.Context, g *group, run plan.Run) {
	req := request{Options: execute.Options{Pace: execute.Normal}}
	if g.best.failure.Class == result.Slow {
		req.Horizon = c.horizon(run.Spec)
	}
	v, err := c.try(ctx, run, req)
	if err == nil && v.failure != nil && v.failure.Doubt == "" && v.failure.Class == g.best.failure.Class {
		g.best = v
		g.attempts++
		g.recurred++
	}
}

func isSameFailure(first, again *judge.Failure) bool {
	return again != nil && again.Doubt == "" && (again.Class == first.Class || first.IsStuck() && again.IsStuck())
}

// doubt says why a group is only a note, or returns "".
func (g *group) doubt() string {
	switch f := g.best.failure; {
	case f.Doubt != "" || f.Proven || g.recurred > 0:
		return f.Doubt
	case g.attempts == 0:
		return "There was no time to repeat it."
	}
	return fmt.Sprintf("It did not come back in %d repeats, so it may be a rare race or a hiccup of this machine.", g.attempts)
}
