package campaign

import (
	"context"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

const (
	// maxRepeats is how often a failure is tried again before it counts as not recurring.
	maxRepeats = 3
	// maxShrinks bounds the runs spent on making one failure simpler.
	maxShrinks = 60
)

// inquiry is the repeating and shrinking of one failure. Its fields change under the campaign's lock.
type inquiry struct {
	sighting *sighting
	// best is the simplest run that shows the failure. slow, if set, shows that the controller recovers by itself.
	best witness
	slow *witness
	// attempts are the repeats that could be judged.
	recurred, attempts int
	announced          bool
}

// openInquiries looks into the simplest failure of each cause, unless that has been done. early repeats the run that showed seen.
func (c *campaign) openInquiries(ctx context.Context, seen *judge.Observation, early *repeat) {
	c.mu.Lock()
	var opened []*inquiry
	for _, g := range c.groups() {
		if own, _ := c.inquiriesInto(g); own == nil && !g.Members[0].Note {
			q := &inquiry{sighting: g.sightings[0], best: g.lead()}
			c.inquiries, opened = append(c.inquiries, q), append(opened, q)
		}
	}
	c.mu.Unlock()
	used := false
	for _, q := range opened {
		var first *repeat
		if q.best.seen == seen && !c.isBorneOut(q) {
			// The failures of one run share its repeat.
			if early == nil {
				early = c.startRepeat(ctx, q.best.run)
			}
			first, used = early, true
		}
		c.background.Go(func() { c.investigate(ctx, q, first) })
	}
	if !used {
		early.cancel()
	}
}

// inquiriesInto returns the inquiry into a group's first failure, or nil, and those into all of them. The caller holds the lock.
func (c *campaign) inquiriesInto(g group) (own *inquiry, all []*inquiry) {
	for _, q := range c.inquiries {
		for i, member := range g.Members {
			if q.sighting == g.sightings[i] && (member.Failure == member.Of && q.best.failure == member.Of || q.best.failure.ID() == member.ID()) {
				if all = append(all, q); i == 0 {
					own = q
				}
				break
			}
		}
	}
	return own, all
}

// withGroup calls use, under the lock, with the group that an inquiry is into, if there still is one.
func (c *campaign) withGroup(q *inquiry, use func(g group, all []*inquiry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups() {
		if _, all := c.inquiriesInto(g); slices.Contains(all, q) {
			use(g, all)
		}
	}
}

// isBorneOut reports whether another failure of the same cause has recurred as it was.
func (c *campaign) isBorneOut(q *inquiry) (borneOut bool) {
	c.withGroup(q, func(_ group, all []*inquiry) {
		borneOut = slices.ContainsFunc(all, func(other *inquiry) bool { return other.recurred > 0 && other.slow == nil })
	})
	return borneOut
}

// isUnconfirmed reports whether a failure has yet to be checked against better baselines and a longer wait.
func (c *campaign) isUnconfirmed(f *judge.Failure) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.Note {
		return c.sightings[f.ID()] == nil
	}
	return !slices.ContainsFunc(c.inquiries, func(q *inquiry) bool { return q.recurred > 0 && f.IsCoveredBy(q.best.failure.ID()) })
}

// investigate repeats a failure, announces it, and shrinks it. first is a repeat under way, or nil.
func (c *campaign) investigate(ctx context.Context, q *inquiry, first *repeat) {
	var simplest *plan.Run
	for round, next := 0, first; round < maxRepeats && q.recurred == 0 && (next != nil || !c.isBorneOut(q)); round, next = round+1, nil {
		w := c.witnessFor(q, round)
		if next == nil {
			next = c.startRepeat(ctx, w.run)
		}
		select {
		case <-next.missed:
			// The repeat now only waits, so this is the time for the rest of the work.
			c.announce(q)
			if simplest == nil {
				simplest = c.shrink(ctx, q.best)
			}
		case <-next.done:
		}
		if <-next.done; ctx.Err() != nil {
			return
		}
		c.weigh(ctx, q, w, next.verdict)
	}
	if q.recurred == 0 && !c.isBorneOut(q) {
		return
	}
	c.announce(q)
	if simplest == nil {
		simplest = c.shrink(ctx, q.best)
	}
	if simplest != nil && plan.Digest(simplest.Spec) != plan.Digest(q.best.run.Spec) {
		c.verify(ctx, q, *simplest)
	}
}

// witnessFor gives each round of repeats another of the runs that showed the failure, if there are several.
func (c *campaign) witnessFor(q *inquiry, round int) witness {
	c.mu.Lock()
	defer c.mu.Unlock()
	if others := q.sighting.others; round > 0 && len(others) > 0 && q.best.failure == q.sighting.failure {
		return others[min(round, len(others))-1]
	}
	return q.best
}

// weigh counts a repeat. One that ended in an error says nothing, and one that fails in another way is evidence of its own.
func (c *campaign) weigh(ctx context.Context, q *inquiry, w witness, repeated verdict) {
	if repeated.seen == nil {
		return
	}
	again := repeated.Again(w.failure)
	c.mu.Lock()
	q.attempts++
	if again != nil {
		if q.recurred++; again.Class == result.Slow && w.failure.Class != result.Slow {
			q.slow = &witness{repeated, again}
		}
	}
	entries := slices.Clone(q.sighting.entries)
	c.mu.Unlock()
	c.noteAside(repeated)
	if again == nil && repeated.Fails() && len(entries) > 0 {
		c.note(nil, repeated, repeated.Failures)
		c.openInquiries(ctx, nil, nil)
	}
}

// announce tells of a cause once, unless it is accepted.
func (c *campaign) announce(q *inquiry) {
	var news []result.Finding
	c.withGroup(q, func(g group, all []*inquiry) {
		if c.acceptance.reasons[g.ID] == "" && !slices.ContainsFunc(all, func(q *inquiry) bool { return q.announced }) {
			w, id := q.told(g)
			news = append(news, describe(id, w))
		}
		q.announced = true
	})
	for _, finding := range news {
		c.tell(func(p result.Progress) { p.Found(finding) })
	}
}

// told returns the run by which to tell of a group, and the group's ID for the class that it has turned out to have.
func (q *inquiry) told(g group) (witness, string) {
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

// shrink looks for a simpler run that shows the same failure. It hurries, so its answer has yet to be verified.
func (c *campaign) shrink(ctx context.Context, w witness) *plan.Run {
	if c.shrinker == nil {
		return nil
	}
	tries, last := 0, w.failure
	simplest := c.shrinker(w.run, func(candidate plan.Run) bool {
		if tries++; tries > maxShrinks || c.hasEnded(ctx) {
			return false
		}
		got, _ := c.attempt(ctx, candidate, request{Options: run.Options{Pace: run.Hurried}})
		simpler := got.Simpler(last)
		if simpler != nil {
			last = simpler
		}
		return simpler != nil
	})
	return &simplest
}

// verify makes a shrunk run the best, if it fails in earnest too.
func (c *campaign) verify(ctx context.Context, q *inquiry, planned plan.Run) {
	req, known := request{Options: run.Options{Pace: run.Normal}}, q.best
	if q.slow != nil {
		known = *q.slow
	}
	if known.failure.Class == result.Slow {
		req.Horizon = c.horizon(planned.Spec)
	}
	v, err := c.try(ctx, planned, req)
	simpler := v.Simpler(known.failure)
	if err != nil || simpler == nil || simpler.Class != known.failure.Class {
		return
	}
	c.mu.Lock()
	switch w := (witness{v, simpler}); {
	case q.slow != nil:
		q.slow = &w
	case q.best.failure == q.sighting.failure:
		q.best, q.sighting.witness, c.grouped = w, w, nil
	case simpler.ID() == q.best.failure.ID():
		q.best = w
	}
	q.attempts++
	q.recurred++
	c.mu.Unlock()
}
