package campaign

import (
	"context"
	"math"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/run"
)

const (
	// samples is how many repeats measure how often a failure shows.
	samples = 5
	// maxTries bounds what a replay file asks for.
	maxTries = 20
)

// measure makes a failure's best run a few times more. A loop or a slow recovery does not show in a quick run, and days are never quick.
func (c *campaign) measure(ctx context.Context, q *followUp) {
	c.findings.mu.Lock()
	w, lacking := q.best, samples-q.attempts
	isQuick := q.slow == nil && w.failure.Class != result.HotLoop && w.seen.Passage == nil && !c.Launcher.Traits().Untapped
	c.findings.mu.Unlock()
	// A replay file has its tries.
	if !isQuick || judge.IsID(w.run.Scenario) || c.Accept[w.failure.ID()] != "" || c.hasEnded(ctx) {
		return
	}
	var running sync.WaitGroup
	for range lacking {
		running.Go(func() {
			c.scheduler.confirm(func() {
				if v, err := c.makeOnce(ctx, w.run, request{Options: run.Options{Pace: run.Hurried}}); err == nil {
					c.findings.mu.Lock()
					defer c.findings.mu.Unlock()
					if q.sampled++; v.Again(w.failure) != nil {
						q.failed++
					}
				}
			})
		})
	}
	running.Wait()
}

// tries returns how often a replay has to pass for the failure to count as fixed, or 0 if it shows every time.
// So few runs tell the rate only roughly, so it allows for half of that, and then for a miss in a hundred replays.
func (q *followUp) tries() int {
	failed, made := 1+q.recurred+q.failed, 1+q.attempts+q.sampled
	if failed == made {
		return 0
	}
	rate := float64(failed) / float64(made) / 2
	return min(int(math.Ceil(math.Log(0.01)/math.Log(1-rate))), maxTries)
}
