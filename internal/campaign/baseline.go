package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// depth is how much is spent on a baseline. More is spent only when a failure rests on it.
type depth int

const (
	// once gives an end state.
	once depth = iota + 1
	// twice also tells what varies by itself.
	twice
	// patiently also shows what a controller does after it seems to be idle.
	patiently
)

// spares is how many runs may take the place of one that has gone wrong beside one that has not.
const spares = 3

// baseline is the result of steps that other runs are compared with.
type baseline struct {
	// deepening is held while the steps are being run.
	deepening sync.Mutex

	mu    sync.Mutex
	depth depth
	seen  *judge.Observation
	err   error
}

// baselineKey has the clock, since a run on one says nothing of a run on the other.
func (c *campaign) baselineKey(name string, spec scenario.Spec) string {
	return fmt.Sprint(name, " ", plan.Digest(spec), c.isVirtual())
}

func (c *campaign) forgetBaseline(name string, spec scenario.Spec) {
	key := c.baselineKey(name, spec)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.baselines, key)
}

func (c *campaign) baselineFor(name string, spec scenario.Spec) *baseline {
	key := c.baselineKey(name, spec)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.baselines[key] == nil {
		c.baselines[key] = &baseline{}
	}
	return c.baselines[key]
}

func (b *baseline) get() (depth, *judge.Observation, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.depth, b.seen, b.err
}

func (b *baseline) offer(reached depth, seen *judge.Observation, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reached > b.depth {
		b.depth, b.seen, b.err = reached, seen, err
	}
}

// baselineRun returns what a run of spec shows, running it only as far as has not been done.
func (c *campaign) baselineRun(ctx context.Context, name string, spec scenario.Spec, wanted depth) (*judge.Observation, error) {
	b := c.baselineFor(name, spec)
	if reached, seen, err := b.get(); reached >= wanted {
		return seen, err
	}
	b.deepening.Lock()
	defer b.deepening.Unlock()
	reached, earlier, err := b.get()
	if reached >= wanted || err != nil {
		return earlier, err
	}
	if earlier != nil && earlier.MovedAt > 0 && !earlier.Virtual {
		// A quick repeat would end before it is done, and what it then lacks would count as noise.
		wanted = patiently
	}
	pace, count := run.Normal, int(wanted-reached)
	if wanted == patiently {
		pace, count = run.Patient, 2
	}
	repeats, errs := make([]*judge.Observation, count), make([]error, count)
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { repeats[i], errs[i] = c.executeBaseline(ctx, name, spec, pace, wanted > once && i == count-1) })
	}
	running.Wait()
	if wanted == twice && earlier != nil {
		repeats, errs = slices.Insert(repeats, 0, earlier), slices.Insert(errs, 0, nil)
	}
	for left := spares; left > 0 && len(repeats) == 2 && isUsable(repeats[0]) != isUsable(repeats[1]) && ctx.Err() == nil; left-- {
		i := slices.IndexFunc(repeats, isUnusable)
		repeats[i], errs[i] = c.executeBaseline(ctx, name, spec, pace, i == 1)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	best := 0
	if len(repeats) == 2 {
		best = c.learnFromPair(name, spec, earlier, repeats[0], repeats[1])
	}
	b.offer(wanted, repeats[best], errs[best])
	return repeats[best], errs[best]
}

// executeBaseline also reports what goes wrong, since no planned run may show it.
func (c *campaign) executeBaseline(ctx context.Context, name string, spec scenario.Spec, pace run.Pace, startsEarlier bool) (*judge.Observation, error) {
	seen, err := c.execute(ctx, name, spec, request{Options: run.Options{Pace: pace}, startsEarlier: startsEarlier})
	if err == nil && (len(seen.Crashes) > 0 || seen.Loop != nil || seen.Waiver != nil) {
		c.findings.noteUnplanned(verdict{Verdict: judge.Judge(spec, seen, judge.Goal{}), run: plan.Run{Scenario: name, Spec: spec}, seen: seen})
	}
	return seen, err
}

// learnFromPair learns what varies between two runs of the same steps, and says which is the better to hold others to.
func (c *campaign) learnFromPair(name string, spec scenario.Spec, earlier, first, second *judge.Observation) (better int) {
	// Nothing can be held to a run alone, since any of its values may be random.
	if failed := slices.IndexFunc([]*judge.Observation{first, second}, isUnusable); failed >= 0 {
		return failed
	}
	health, matters := first.Health, judge.IsProgress
	if health.IsWorse(first.Truth(), second.Truth()) {
		better = 1
	}
	raced := better == 1 || health.IsWorse(second.Truth(), first.Truth())
	if raced {
		// A race has stopped one of them short, so what it lacks is no noise.
		matters = func(d state.Difference) bool {
			return d.Missing() || d.Extra() || d.InConditions() || judge.IsProgress(d)
		}
	}
	c.learn(name, func(k *knowledge) { k.noise, k.repeated = k.noise.Learn(first.Truth(), second.Truth(), matters), true })
	if !raced && second.Waited && !first.Waited {
		return 1
	}
	if !raced && isUsable(earlier) {
		// Were the baseline to change sides in a race, the runs on both sides would pass, each against its own.
		noise := c.noise(name, spec)
		if wordsApart(noise, earlier, second) < wordsApart(noise, earlier, first) {
			return 1
		}
	}
	return better
}

// wordsApart counts the places at which two runs end with different words. Numbers differ by chance too often.
func wordsApart(noise state.Noise, a, b *judge.Observation) int {
	return len(slices.DeleteFunc(noise.Diff(a.Truth(), b.Truth()), func(d state.Difference) bool {
		return d.Missing() || d.Extra() || !state.IsWord(d.Want+d.Got)
	}))
}

// isClean reports whether a run converged by itself, and stayed so over a restart but for what every restart rewrites.
func isClean(seen *judge.Observation, noise state.Noise) bool {
	if !isUsable(seen) || len(seen.End.Misses) > 0 {
		return false
	}
	for _, d := range seen.EveryRestart {
		noise = noise.Renewing(d.Place)
	}
	changes := seen.Teach(noise).Changes(seen.End.State, seen.Settled.State)
	return len(changes) == 0
}

// isUsable reports whether a run reached a state that others can be held to.
func isUsable(seen *judge.Observation) bool {
	return seen != nil && seen.Completed() && (len(seen.End.Misses) == 0 || len(seen.Settled.Misses) == 0)
}

func isUnusable(seen *judge.Observation) bool { return !isUsable(seen) }

// goal returns what a run is compared with. A baseline that itself goes wrong gives nothing to compare, and the goal says so.
func (c *campaign) goal(ctx context.Context, planned plan.Run, wanted depth) (goal judge.Goal, err error) {
	if planned.Spec.Baseline != nil {
		var seen *judge.Observation
		seen, err = c.baselineRun(ctx, planned.Scenario, planned.BaselineSpec(), wanted)
		if goal.BaselineFailed = !isUsable(seen); !goal.BaselineFailed {
			goal.Baseline = seen
		}
		if planned.SharesExpectations && ctx.Err() == nil && run.BlamesSteps(err) {
			// Nobody asked for this baseline, so it is nobody's mistake if its steps cannot be taken.
			err = nil
		}
	}
	goal.Only, goal.Noise = planned.Spec.Compare.Only, c.noise(planned.Scenario, planned.Spec)
	goal.Start, goal.UnlikelyLookups = c.startOf(ctx, planned), c.exploration != nil && !c.CachedLookupsFail
	return goal, err
}

// startOf returns the reference run if it ends, with no restart, in the state that a run's set-up calls for.
func (c *campaign) startOf(ctx context.Context, run plan.Run) *judge.Observation {
	if c.exploration == nil || len(run.Spec.Steps) == 0 || !c.exploration.GivesAll(run.Spec) {
		return nil
	}
	reference := c.exploration.Reference()
	seen, _ := c.baselineRun(ctx, reference.Scenario, plan.Plain(reference.Spec), once)
	if !isClean(seen, c.noise(reference.Scenario, reference.Spec)) {
		return nil
	}
	return seen
}
