package campaign

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

const (
	// maxRepeats is how often a failure is tried again before it counts as not recurring.
	maxRepeats = 6
)

// followUp is the repeating and shrinking of one failure. Its fields change under the lock of the findings.
type followUp struct {
	sighting *sighting
	// best is the simplest run that shows the failure. slow, if set, shows that the controller recovers by itself.
	best example
	slow *example
	// proving, if set, is told and replayed in their place. They have lost so much that a fixed controller would show no work.
	proving *example
	// attempts are the repeats that could be judged.
	recurred, attempts int
	// failed of sampled counts the quick runs that measure how often it shows.
	failed, sampled int
	announced       bool
	// recovery says what becomes of a stuck controller in a day, if that is known.
	recovery string
}

// startFollowUps looks into the simplest failure of each cause, unless that has been done. Those that seen has shown share one repeat.
func (c *campaign) startFollowUps(ctx context.Context, seen *judge.Observation) {
	var shared func() verdict
	for _, q := range c.findings.open() {
		if c.holds(q) {
			c.followingUp.Go(func() { c.scheduler.confirm(func() { c.repeatAndHold(ctx, q) }) })
			continue
		}
		var first func() verdict
		if planned := q.best.run; q.best.seen == seen && !c.findings.hasRecurred(q) {
			if shared == nil {
				shared = sync.OnceValue(func() verdict { return c.repeat(ctx, planned) })
			}
			first = shared
		}
		c.followingUp.Go(func() { c.followUp(ctx, q, first) })
	}
}

// followUp reproduces a failure, announces it, shrinks it, and finds out how long it lasts and how often it shows.
func (c *campaign) followUp(ctx context.Context, q *followUp, first func() verdict) {
	found := q.best
	shrink := sync.OnceValue(func() shrunk { return c.shrink(ctx, found) })
	if !c.waitsFree() {
		// The repeat will mostly wait.
		c.followingUp.Go(func() { shrink() })
	}
	if !c.reproduce(ctx, q, first) {
		return
	}
	c.announce(q)
	c.adoptShrunk(ctx, q, shrink())
	c.followingUp.Go(func() { c.watchForADay(ctx, q) })
	c.measure(ctx, q)
}

// reproduce repeats a failure until it, or another of the same cause, has recurred. first, if set, is the first repeat.
func (c *campaign) reproduce(ctx context.Context, q *followUp, first func() verdict) bool {
	for round := 0; round < maxRepeats && q.recurred == 0 && (first != nil || !c.findings.hasRecurred(q)); round, first = round+1, nil {
		w := c.exampleFor(q, round)
		if first == nil {
			first = func() verdict { return c.repeat(ctx, w.run) }
		}
		repeated := first()
		if ctx.Err() != nil {
			return false
		}
		c.countRepeatOf(ctx, q, w, repeated)
	}
	return q.recurred > 0 || c.findings.hasRecurred(q)
}

// repeat watches a run past its deadline, to tell slow from stuck. The verdict is empty if it could not be judged.
func (c *campaign) repeat(ctx context.Context, planned plan.Run) (repeated verdict) {
	c.scheduler.confirm(func() {
		if v, err := c.makeConfirmed(ctx, planned, request{Options: run.Options{Pace: run.Patient, Horizon: c.horizon(planned.Spec)}}); err == nil {
			repeated = v
		}
	})
	return repeated
}

// exampleFor gives each round of repeats another of the runs that showed the failure, if there are several.
func (c *campaign) exampleFor(q *followUp, round int) example {
	c.findings.mu.Lock()
	defer c.findings.mu.Unlock()
	if others := q.sighting.others; round > 0 && len(others) > 0 && q.best.failure == q.sighting.failure {
		return others[min(round, len(others))-1]
	}
	return q.best
}

// countRepeatOf counts a repeat. One that ended in an error says nothing, and one that fails in another way is evidence of its own.
func (c *campaign) countRepeatOf(ctx context.Context, q *followUp, w example, repeated verdict) {
	if repeated.seen == nil {
		return
	}
	again := repeated.Again(w.failure)
	c.findings.mu.Lock()
	q.attempts++
	if again != nil {
		if q.recurred++; again.Class == result.Slow && w.failure.Class != result.Slow {
			q.slow = &example{repeated, again}
		}
	}
	entries := slices.Clone(q.sighting.entries)
	c.findings.mu.Unlock()
	c.findings.noteUnplanned(repeated)
	if again == nil && repeated.Fails() && len(entries) > 0 {
		c.findings.note(nil, repeated, repeated.Failures)
		c.startFollowUps(ctx, nil)
	}
}

// announce tells of a cause once, unless it is accepted.
func (c *campaign) announce(q *followUp) {
	var w example
	var id string
	c.findings.withGroup(q, func(g group, all []*followUp) {
		if c.Accept[g.ID] == "" && !slices.ContainsFunc(all, func(q *followUp) bool { return q.announced }) {
			w, id = q.told(g)
		}
		q.announced = true
	})
	if id != "" && c.Progress != nil {
		finding := describe(id, w)
		finding.ReplayFile, _ = c.replayFile(w, id) // The report tells of an error.
		c.progress(func(p result.Progress) { p.Found(finding) })
	}
}

// told returns the run by which to tell of a group, and the group's ID for the class that it has turned out to have.
func (q *followUp) told(g group) (example, string) {
	lead := g.Members[0]
	pinnedAsSlow := strings.HasPrefix(g.ID, string(result.Slow)+"-") && lead.Class != result.Slow
	switch {
	case q.slow != nil && pinnedAsSlow:
		return *q.slow, g.ID
	case q.slow != nil:
		return *q.slow, lead.IDAs(result.Slow)
	case pinnedAsSlow && q.attempts > 0:
		return q.best, lead.ID()
	}
	return q.best, g.ID
}
