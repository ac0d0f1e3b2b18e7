package campaign

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/plan/edits"
	"github.com/reconverge/reconverge/internal/run"
)

// shortestIdleTimeout is the least time that a trial gives the controller to become idle.
const shortestIdleTimeout = 3 * time.Second

// trials makes quick runs with the versions of one sample. What they show is a lead for the search, and never a finding.
type trials struct {
	c      *campaign
	ctx    context.Context
	editor *plan.Editor
	// usual is the fresh create of the sample as it is.
	usual *judge.Observation
	// creates has a function for each fresh create, and passed the changes that have, with their runs if those were made in full. Both are by digest.
	creates, passed sync.Map
	cost            pace
	// comesLast says that the sample may be created after all other objects, which a live cluster can then keep.
	comesLast bool
	// agreed counts the live creates that failed, and were not shown to work cold. remembers says that one was, so that all trials are cold.
	agreed    atomic.Int32
	remembers atomic.Bool

	mu sync.Mutex
	// noise is the campaign's, and what the trials have added. Theirs may be due to the hurry, so it stays here.
	noise state.Noise
	// repeated has the places for whose sake a fresh create has been repeated.
	repeated map[state.Place]bool
}

// begin reports whether the sample works beside the objects that its edits need.
func (t *trials) begin() bool {
	spec := t.editor.Fresh(nil)
	t.noise, t.repeated, t.usual = t.c.noise(plan.ExploreName, spec), map[state.Place]bool{}, t.fresh(spec)
	if isUsable(t.usual) && t.usual.Live {
		last, _ := t.make(t.editor.SampleLast(spec), request{})
		if t.comesLast = t.areAlike(t.usual, last); t.comesLast {
			t.usual = last
		}
		if cold, _ := t.execute(t.placed(spec), request{}); isUsable(cold) && !works(t.usual, cold) {
			t.usual = cold
			t.goCold()
		}
	}
	return isUsable(t.usual)
}

// key is the sample's in the cluster.
func (t *trials) key() object.Key {
	key := object.KeyOf(t.editor.Object)
	placed := key
	if placed.Namespace = "default"; key.Namespace == "" && t.usual != nil && t.usual.Truth().Objects[placed] != nil {
		return placed
	}
	return key
}

func (t *trials) HasEnded() bool { return t.c.hasEnded(t.ctx) }

// make makes a trial, live if it can.
func (t *trials) make(spec scenario.Spec, req request) (seen *judge.Observation, err error) {
	isLive := !t.remembers.Load() && t.c.tryLive(plan.ExploreName, "trials", spec, func() bool {
		live := req
		live.live = true
		seen, err = t.execute(spec, live)
		return err == nil || run.BlamesSteps(err)
	})
	if isLive {
		return seen, err
	}
	return t.execute(spec, req)
}

func (t *trials) execute(spec scenario.Spec, req request) (seen *judge.Observation, err error) {
	// What keeps changing under an invented value that fails is no noise in other runs.
	if req.teachesNothing = true; !req.inFull || !req.live {
		req.Pace, req.IdleTimeout = run.Hurried, cmp.Or(t.c.effective(spec).Within.Duration, t.c.Launcher.Traits().Prompt)
		if t.usual != nil {
			req.IdleTimeout = min(req.IdleTimeout, max(shortestIdleTimeout, 2*t.usual.End.At))
		}
	}
	t.c.scheduler.try(func() {
		if err = errOverBudget; !t.HasEnded() {
			seen, err = t.c.execute(t.ctx, plan.ExploreName, spec, req)
		}
	})
	if err == nil {
		t.cost.add(seen.Took)
	}
	return seen, err
}

func (t *trials) DryRun(use func(accepts func(*unstructured.Unstructured) bool)) {
	dryRuns := func(try func(*unstructured.Unstructured) error) {
		if err := t.editor.CheckGiven(try); err != nil {
			t.c.abort(err)
			return
		}
		use(func(obj *unstructured.Unstructured) bool { return try(obj) == nil })
	}
	_, _ = t.make(plan.Plain(t.editor.Settled().Spec), request{Options: run.Options{DryRuns: dryRuns}}) // With no answers, no value is used.
}

// Walk is left out on a cluster with nodes, where each step may be a rollout.
func (t *trials) Walk(versions []edits.Version) (children [][]string) {
	if len(versions) < 2 || t.c.Executor.Site().Full {
		return nil
	}
	seen, err := t.make(t.editor.Walk(versions), request{})
	if err != nil || !seen.Completed() {
		return nil
	}
	children = make([][]string, len(versions))
	for _, e := range seen.Events {
		if e.Type == trace.Change && e.Actor == trace.ByController && e.Object != t.key() && e.Step >= 1 && e.Step <= len(versions) {
			child := e.Object
			if t.usual.Truth().Objects[child] == nil {
				child.Name = "" // It may have another in each step.
			}
			children[e.Step-1] = append(children[e.Step-1], child.Path())
		}
	}
	for i := range children {
		slices.Sort(children[i])
		children[i] = slices.Compact(children[i])
	}
	return children
}

func (t *trials) knownNoise() state.Noise {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.noise
}

func (t *trials) Alike(a, b edits.Version) bool {
	first, second := t.editor.Fresh(a), t.editor.Fresh(b)
	return t.areAlike(t.fresh(first), t.fresh(second)) && t.areAlike(t.freshCold(first), t.freshCold(second))
}

func (t *trials) areAlike(first, second *judge.Observation) bool {
	return isUsable(first) && isUsable(second) && len(judge.Effects(first, second, t.key(), t.knownNoise())) == 0
}

func (t *trials) Try(c edits.Change) edits.Trial { return t.try(t.editor.Run(c), c.IsWhole) }

// try makes a run that is likely to be planned in full, where that is cheap, so that it need not be made again.
func (t *trials) try(planned plan.Run, isLikely bool) (trial edits.Trial) {
	fresh := planned.BaselineSpec()
	goal := judge.Goal{Baseline: t.fresh(fresh)}
	if !isUsable(goal.Baseline) {
		goal.Baseline = nil
	}
	seen, err := t.make(planned.Spec, request{Options: run.Options{Goal: goal}, inFull: isLikely})
	if err != nil {
		return edits.Trial{Refused: run.BlamesSteps(err)}
	}
	judged := func() judge.Verdict {
		goal.Noise = t.knownNoise()
		return judge.Judge(planned.Spec, seen, goal)
	}
	if places := t.unrepeated(judged()); len(places) > 0 && goal.Baseline != nil {
		// An edit may bring values that vary by themselves.
		if again, _ := t.create(fresh); isUsable(again) {
			t.learn(goal.Baseline, again, places)
		}
	}
	if trial.Clues, trial.Failed = judged().Clues(); !trial.Failed {
		if !isLikely || !seen.Live {
			seen = nil
		}
		t.passed.Store(plan.Digest(planned.Spec), seen)
	}
	return trial
}

// unrepeated returns the places of a verdict's differences that no earlier one had.
func (t *trials) unrepeated(v judge.Verdict) (places []state.Place) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range v.Failures {
		places = append(places, slices.DeleteFunc(f.Places(), func(place state.Place) bool { return t.repeated[place] })...)
	}
	return places
}

func (t *trials) learn(first, second *judge.Observation, places []state.Place) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noise = t.noise.Learn(first.Truth(), second.Truth(), judge.IsProgress)
	for _, place := range places {
		t.repeated[place] = true
	}
}
