package run

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// manyChanges is how many changes of one object make it worth seeing whether they go on.
	manyChanges = 5
	// rewriteWindow is how long a run looks to see whether they do.
	rewriteWindow = 500 * time.Millisecond
	// hurriedLook is how long a hurried run watches them if they do.
	hurriedLook = time.Second
)

// loopFinder tells hot loops from timers, and from work that is done late.
type loopFinder struct {
	*world
	wait *waiter
}

// placesOf returns what a change touched. Only a patient run looks again at known heartbeats.
func (l *loopFinder) placesOf(rec record) []state.Place {
	// Kubernetes writes the defaults of a namespace only once, unless something fights it.
	if l.wait.pods.isReal() && state.IsByproduct(rec.Latest()) && !mirror.IsNamespaceDefault(rec.Key()) {
		return nil
	}
	var places []state.Place
	for _, edit := range rec.edits() {
		place := state.Place{Alias: l.Goal.Noise.Alias(rec.Latest()), Field: edit.Field}
		if (l.Pace == Patient || !l.Goal.Noise.Ticks(place)) && !slices.Contains(l.seen.Heartbeats, place) {
			places = append(places, place)
		}
	}
	return places
}

// rewrites returns the changes from a time on that touch what another since then has touched.
func (l *loopFinder) rewrites(since time.Duration) (all rewrites) {
	last := map[state.Place]time.Duration{}
	for _, rec := range l.history.since(since) {
		gap, again := time.Duration(0), false
		for _, place := range l.placesOf(rec) {
			if rec.Old == nil {
				// A loop may create without end, under ever new names.
				place.Alias.Name = ""
			}
			if at, touched := last[place]; touched && (!again || rec.at-at < gap) {
				gap, again = rec.at-at, true
			}
			last[place] = rec.at
		}
		if again {
			all = append(all, rewrite{rec, gap})
		}
	}
	return all
}

// stillChanging reports whether a controller that counts as idle goes on changing an object.
func (l *loopFinder) stillChanging(ctx context.Context, since time.Duration) (bool, error) {
	if l.wait.pods.restless {
		return true, nil
	}
	// Each Pod that comes or goes rightly changes much.
	if len(l.busiest(max(since, l.wait.pods.advancedAt))) < manyChanges {
		return false, nil
	}
	from := l.now()
	moved := func() bool { return len(l.busiest(from)) > 0 }
	err := l.wait.sleep(ctx, rewriteWindow, moved)
	return moved(), err
}

// busiest returns the changes of the object that changed most.
func (l *loopFinder) busiest(since time.Duration) (most []record) {
	byAlias := map[object.Key][]record{}
	for _, rec := range l.history.since(since) {
		if len(l.placesOf(rec)) == 0 {
			continue
		}
		alias := l.Goal.Noise.Alias(rec.Latest())
		if rec.Old == nil {
			alias.Name = ""
		}
		if byAlias[alias] = append(byAlias[alias], rec); len(byAlias[alias]) > len(most) {
			most = byAlias[alias]
		}
	}
	return most
}

// explainRewrites sorts out what changed while the run waited, from a time on: a hot loop, a heartbeat, or work
// done late. The changes since an earlier time count as the first of their series.
func (l *loopFinder) explainRewrites(ctx context.Context, since, from time.Duration) error {
	now := l.now()
	if now-from < hurriedLook {
		return nil
	}
	all := l.rewrites(since).after(from)
	if recent := all.after((from + now) / 2); len(all) > 1 && len(recent) > 0 {
		looping, isUnpaced, err := l.findLoop(ctx, recent)
		if err != nil {
			return err
		}
		if len(looping) > 0 {
			l.seen.Loop = looping.loop(trace.Attribute(l.recorder.Events(), l.seen.Inputs, l.seen.Untapped))
			l.seen.Loop.Unpaced = isUnpaced
			return l.breakDown()
		}
	}
	return l.findHeartbeats(ctx, from, (from+now)/2)
}

// findLoop returns the rewrites that are a hot loop. One that goes on while a virtual clock stands needs no experiment.
func (l *loopFinder) findLoop(ctx context.Context, recent rewrites) (looping rewrites, isUnpaced bool, err error) {
	const laps = 3
	if from := l.now(); l.time.Spins() {
		if err := l.wait.settle(ctx); err != nil {
			return nil, false, err
		}
		if looping = l.rewrites(from); l.time.Spins() && len(looping) >= manyChanges {
			return looping, true, nil
		}
	}
	if l.time != nil {
		// Jumps have hidden the pace.
		defer l.time.Use(subject.Exact)()
		from := l.now()
		err := l.wait.sleep(ctx, l.Within, func() bool { return l.now()-from > 2*hurriedLook && len(l.rewrites(from)) >= laps })
		if recent = l.rewrites(from); err != nil || len(recent) < 2 {
			return nil, false, err
		}
	}
	looping, err = l.wakesItself(ctx, recent)
	return looping, false, err
}

func (l *loopFinder) lastMeaningfulChange(since time.Duration) time.Duration {
	noise := l.Goal.Noise.Ticking(l.seen.Heartbeats...)
	stateOf := func(obj *unstructured.Unstructured) state.State {
		if obj == nil {
			return l.history.stateOf(nil)
		}
		return l.history.stateOf([]*unstructured.Unstructured{obj})
	}
	for _, rec := range slices.Backward(l.history.since(since)) {
		if len(noise.Diff(stateOf(rec.Old), stateOf(rec.New))) > 0 {
			return rec.at
		}
	}
	return 0
}

// watchForLoop waits out the deadline if a restart has rewritten something new. Only a controller that
// writes when nothing has changed can loop, and a slow loop looks idle between its writes.
func (l *loopFinder) watchForLoop(ctx context.Context, restarted time.Duration) error {
	const enough = 3
	if l.time != nil {
		return l.explainRewrites(ctx, restarted, restarted)
	}
	var places []state.Place
	for _, rec := range l.history.since(restarted) {
		places = append(places, l.placesOf(rec)...)
	}
	if l.Steady == nil || !l.Steady.isFirstToRewrite(places) {
		return nil
	}
	from := l.now()
	if err := l.wait.sleep(ctx, l.Within, func() bool { return l.now()-from > hurriedLook && len(l.rewrites(from)) >= enough }); err != nil {
		return err
	}
	return l.explainRewrites(ctx, restarted, from)
}
