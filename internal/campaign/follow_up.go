package campaign

import (
	"cmp"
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
	maxRepeats = 6
	// maxShrinks bounds the runs spent on making one failure simpler.
	maxShrinks = 60
)

// followUp is the repeating and shrinking of one failure. Its fields change under the campaign's lock.
type followUp struct {
	sighting *sighting
	// best is the simplest run that shows the failure. slow, if set, shows that the controller recovers by itself.
	best example
	slow *example
	// proving, if set, is told and replayed in their place. They have lost so much that a fixed controller would show no work.
	proving *example
	// attempts are the repeats that could be judged.
	recurred, attempts int
	// struck of sampled counts the quick runs that measure how often it shows.
	struck, sampled int
	announced       bool
	// recovery says what becomes of a stuck controller in a day, if that is known.
	recovery string
}

// startFollowUps looks into the simplest failure of each cause, unless that has been done. early repeats the run that showed seen.
func (c *campaign) startFollowUps(ctx context.Context, seen *judge.Observation, early *repeat) {
	c.mu.Lock()
	var opened []*followUp
	for _, g := range c.groups() {
		if own, _ := c.followUpsOf(g); own == nil && !g.Members[0].Note {
			q := &followUp{sighting: g.sightings[0], best: g.lead()}
			c.followUps, opened = append(c.followUps, q), append(opened, q)
		}
	}
	c.mu.Unlock()
	used := false
	for _, q := range opened {
		if c.holds(q) {
			c.background.Go(func() { c.repeatAndHold(ctx, q) })
			continue
		}
		var first *repeat
		if q.best.seen == seen && !c.hasRecurred(q) {
			// The failures of one run share its repeat.
			if early == nil {
				early = c.startRepeat(ctx, q.best.run)
			}
			first, used = early, true
		}
		c.background.Go(func() { c.repeatAndShrink(ctx, q, first) })
	}
	if !used {
		early.cancel()
	}
}

// followUpsOf returns the follow-up of a group's first failure, or nil, and those of all of them. The caller holds the lock.
func (c *campaign) followUpsOf(g group) (own *followUp, all []*followUp) {
	for _, q := range c.followUps {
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

// withGroup calls use, under the lock, with the group that a follow-up is of, if there still is one.
func (c *campaign) withGroup(q *followUp, use func(g group, all []*followUp)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.groups() {
		if _, all := c.followUpsOf(g); slices.Contains(all, q) {
			use(g, all)
		}
	}
}

// hasRecurred reports whether another failure of the same cause has recurred as it was.
func (c *campaign) hasRecurred(q *followUp) (borneOut bool) {
	c.withGroup(q, func(_ group, all []*followUp) { borneOut = isBorneOut(all) })
	return borneOut
}

func isBorneOut(all []*followUp) bool {
	return slices.ContainsFunc(all, func(q *followUp) bool { return q.recurred > 0 && q.slow == nil })
}

// isUnconfirmed reports whether a failure has yet to be checked against better baselines and a longer wait.
func (c *campaign) isUnconfirmed(f *judge.Failure) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f.Note {
		return c.sightings[f.ID()] == nil
	}
	return !slices.ContainsFunc(c.followUps, func(q *followUp) bool { return q.recurred > 0 && f.IsCoveredBy(q.best.failure.ID()) })
}

// repeatAndShrink repeats a failure, announces it, and shrinks it. first is a repeat under way, or nil.
func (c *campaign) repeatAndShrink(ctx context.Context, q *followUp, first *repeat) {
	var simplest, proving *plan.Run
	var verified verdict
	for round, next := 0, first; round < maxRepeats && q.recurred == 0 && (next != nil || !c.hasRecurred(q)); round, next = round+1, nil {
		w := c.exampleFor(q, round)
		if next == nil {
			next = c.startRepeat(ctx, w.run)
		}
		select {
		case <-next.missed:
			// The repeat now only waits, so this is the time for the rest of the work.
			c.announce(q)
			if simplest == nil {
				simplest, proving = c.shrink(ctx, q.best)
				verified = c.verify(ctx, q.best, simplest)
			}
		case <-next.done:
		}
		if <-next.done; ctx.Err() != nil {
			return
		}
		c.countRepeatOf(ctx, q, w, next.verdict)
	}
	if q.recurred == 0 && !c.hasRecurred(q) {
		return
	}
	c.announce(q)
	known := *cmp.Or(q.slow, &q.best)
	switch {
	case simplest == nil:
		simplest, proving = c.shrink(ctx, q.best)
		verified = c.verify(ctx, known, simplest)
	case q.slow != nil:
		// It has yet to be watched for as long as the controller takes.
		verified = c.verify(ctx, known, simplest)
	}
	if verified.Simpler(known.failure) != nil && !keepsEvidence(verified, known.run) {
		c.adoptProving(q, known, c.verify(ctx, known, proving))
	}
	c.adopt(q, known, verified)
	c.background.Go(func() { c.watchForADay(ctx, q) })
	c.measure(ctx, q)
}

// exampleFor gives each round of repeats another of the runs that showed the failure, if there are several.
func (c *campaign) exampleFor(q *followUp, round int) example {
	c.mu.Lock()
	defer c.mu.Unlock()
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
	c.mu.Lock()
	q.attempts++
	if again != nil {
		if q.recurred++; again.Class == result.Slow && w.failure.Class != result.Slow {
			q.slow = &example{repeated, again}
		}
	}
	entries := slices.Clone(q.sighting.entries)
	c.mu.Unlock()
	c.noteUnplanned(repeated)
	if again == nil && repeated.Fails() && len(entries) > 0 {
		c.note(nil, repeated, repeated.Failures)
		c.startFollowUps(ctx, nil, nil)
	}
}

// announce tells of a cause once, unless it is accepted.
func (c *campaign) announce(q *followUp) {
	var w example
	var id string
	c.withGroup(q, func(g group, all []*followUp) {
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

// shrink looks for a simpler run that shows the same failure. It hurries, so its answer has yet to be verified.
// proving is the simplest on the way in which the controller can still show its work.
func (c *campaign) shrink(ctx context.Context, w example) (simplest, proving *plan.Run) {
	if c.shrinker == nil {
		return nil, nil
	}
	tries, last := 0, w.failure
	shrunk := c.shrinker(w.run, func(candidate plan.Run) bool {
		if tries++; tries > maxShrinks || ctx.Err() != nil || !c.budget.allowsShrinking() {
			return false
		}
		got, _ := c.makeOnce(ctx, candidate, request{Options: run.Options{Pace: run.Hurried}})
		simpler := got.Simpler(last)
		if simpler == nil {
			return false
		}
		if last = simpler; keepsEvidence(got, w.run) {
			proving = &candidate
		}
		return true
	})
	return &shrunk, proving
}

// verify makes a shrunk run in earnest. The verdict is empty if there is no such run, or it could not be judged.
func (c *campaign) verify(ctx context.Context, known example, shrunk *plan.Run) verdict {
	if shrunk == nil || plan.Digest(shrunk.Spec) == plan.Digest(known.run.Spec) {
		return verdict{}
	}
	req := request{Options: run.Options{Pace: run.Normal}}
	if known.failure.Class == result.Slow {
		req.Horizon = c.horizon(shrunk.Spec)
	}
	v, err := c.makeConfirmed(ctx, *shrunk, req)
	if err != nil {
		return verdict{}
	}
	return v
}

// adopt makes a shrunk run the best, if it has failed as the known one did.
func (c *campaign) adopt(q *followUp, known example, v verdict) {
	simpler := v.Simpler(known.failure)
	if simpler == nil || simpler.Class != known.failure.Class {
		return
	}
	c.mu.Lock()
	switch w := (example{v, simpler}); {
	case q.slow != nil:
		q.slow = &w
	case q.best.failure == q.sighting.failure:
		q.best, q.sighting.example, c.grouped = w, w, nil
	case simpler.ID() == q.best.failure.ID():
		q.best = w
	}
	q.attempts++
	q.recurred++
	c.mu.Unlock()
}

// adoptProving keeps a run that has failed as the known one did, or else that one.
func (c *campaign) adoptProving(q *followUp, known example, v verdict) {
	if same := v.Simpler(known.failure); same != nil && same.Class == known.failure.Class {
		known = example{v, same}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	q.proving = &known
}
