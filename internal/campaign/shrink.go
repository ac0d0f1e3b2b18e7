package campaign

import (
	"cmp"
	"context"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// maxShrinks bounds the runs spent on making one failure simpler.
const maxShrinks = 60

// shrunk is the simplest run that was seen to fail in a hurry, and the verdict on it when it was made in full.
// proving is the simplest on the way in which the controller can still show its work. All are zero if nothing is shrunk.
type shrunk struct {
	simplest, proving *plan.Run
	verified          verdict
}

func (c *campaign) shrink(ctx context.Context, w example) (s shrunk) {
	if c.shrinker == nil {
		return s
	}
	tries, last := 0, w.failure
	fails := func(candidate plan.Run) bool {
		if tries++; tries > maxShrinks || ctx.Err() != nil || !c.budget.allowsShrinking() {
			return false
		}
		got, _ := c.makeOnce(ctx, candidate, request{Options: run.Options{Pace: run.Hurried}})
		simpler := got.Simpler(last)
		if simpler == nil {
			return false
		}
		if last = simpler; keepsEvidence(got, w.run) {
			s.proving = &candidate
		}
		return true
	}
	c.scheduler.confirm(func() {
		s.simplest = new(c.shrinker(w.run, fails))
		s.verified = c.verify(ctx, w, s.simplest)
	})
	return s
}

func (c *campaign) adoptShrunk(ctx context.Context, q *followUp, s shrunk) {
	known := *cmp.Or(q.slow, &q.best)
	c.scheduler.confirm(func() {
		if q.slow != nil {
			// It has yet to be watched for as long as the controller takes.
			s.verified = c.verify(ctx, known, s.simplest)
		}
		if s.verified.Simpler(known.failure) != nil && !keepsEvidence(s.verified, known.run) {
			c.adoptProving(q, known, c.verify(ctx, known, s.proving))
		}
	})
	c.adopt(q, known, s.verified)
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
	c.findings.mu.Lock()
	switch w := (example{v, simpler}); {
	case q.slow != nil:
		q.slow = &w
	case q.best.failure == q.sighting.failure:
		q.best, q.sighting.example, c.findings.grouped = w, w, nil
	case simpler.ID() == q.best.failure.ID():
		q.best = w
	}
	q.attempts++
	q.recurred++
	c.findings.mu.Unlock()
}

// adoptProving keeps a run that has failed as the known one did, or else that one.
func (c *campaign) adoptProving(q *followUp, known example, v verdict) {
	if same := v.Simpler(known.failure); same != nil && same.Class == known.failure.Class {
		known = example{v, same}
	}
	c.findings.mu.Lock()
	defer c.findings.mu.Unlock()
	q.proving = &known
}
