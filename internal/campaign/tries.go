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
	// samples is how many quick runs measure how often a failure strikes.
	samples = 5
	// maxTries bounds what a replay file asks for.
	maxTries = 20
)

// measure makes a failure's best run a few times more. A loop or a slow recovery does not show in a quick run, and days are never quick.
func (c *campaign) measure(ctx context.Context, q *followUp) {
	c.mu.Lock()
	w := q.best
	isQuick := q.slow == nil && w.failure.Class != result.HotLoop && w.seen.Passage == nil && !c.Launcher.Traits().Untapped
	c.mu.Unlock()
	// A replay file has its tries.
	if !isQuick || judge.IsID(w.run.Scenario) || c.Accept[w.failure.ID()] != "" || c.hasEnded(ctx) {
		return
	}
	var running sync.WaitGroup
	for range samples {
		running.Go(func() {
			if v, err := c.makeOnce(ctx, w.run, request{Options: run.Options{Pace: run.Hurried}}); err == nil {
				c.mu.Lock()
				defer c.mu.Unlock()
				if q.sampled++; v.Again(w.failure) != nil {
					q.struck++
				}
			}
		})
	}
	running.Wait()
}

// tries returns how often a replay has to pass for the failure to count as fixed, or 0 if it strikes every time.
// So few runs tell the rate only roughly, so it allows for half of that, and then for a miss in a hundred replays.
func (q *followUp) tries() int {
	struck, made := 1+q.recurred+q.struck, 1+q.attempts+q.sampled
	if struck == made {
		return 0
	}
	rate := float64(struck) / float64(made) / 2
	return min(int(math.Ceil(math.Log(0.01)/math.Log(1-rate))), maxTries)
}
