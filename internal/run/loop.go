package run

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

const (
	// loopPace is the gap between writes below which no timer is a plausible cause.
	loopPace = 100 * time.Millisecond
	// untappedLoop is how many such writes make a loop where there is no tap.
	untappedLoop = 50
	// slowDown is how much rarer writes must become, with watch events held, to count as having stopped beside a timer.
	slowDown = 5
)

// wakesItself returns the rewrites that are a hot loop, and no timer's. It tells them apart by
// experiment: with its watch events held back a loop stops, and a timer goes on.
func (l *loopFinder) wakesItself(ctx context.Context, recent rewrites) (rewrites, error) {
	const tries = 3
	fast := recent.where(func(w rewrite) bool { return w.gap < loopPace })
	if l.seen.Untapped {
		// No experiment is possible, so only a pace that no timer explains counts, and only if it has not stopped.
		if len(fast) < untappedLoop || l.now()-fast[len(fast)-1].at > rewriteWindow {
			return nil, nil
		}
		return fast, nil
	}
	for range tries {
		looping, conflicted, err := l.holdEvents(ctx, recent)
		if err != nil || !conflicted || recent.pace() > rewriteWindow {
			return looping, err
		}
		// Conflicts on the frozen cache put loop and timer alike into back-off, which tells nothing.
	}
	if recent.pace() < loopPace {
		return fast, nil
	}
	return nil, nil
}

func (l *loopFinder) holdEvents(ctx context.Context, recent rewrites) (looping rewrites, conflicted bool, err error) {
	heldAt, before := l.now(), l.writesSince(0)
	l.note("watch events are held back, to see whether the writes stop")
	thaw := l.freeze()
	defer thaw()
	if err := l.wait.sleep(ctx, recent.timeToDrain(), never); err != nil {
		return nil, false, err
	}
	from, window := l.now(), max(time.Second, 2*recent.lap())
	if err := l.wait.sleep(ctx, window, never); err != nil {
		return nil, false, err
	}
	writes := l.withoutNoOps(l.writesSince(from), recent[0].at)
	changed := l.changesByPlace(from)
	stopped, timed := recent.stoppedKinds(before, heldAt, writes)
	if len(stopped) > 0 {
		// Whatever a timer's own events set going is the timer's doing, so those stay held.
		thawTimed := func() {}
		if len(timed) > 0 {
			thawTimed = l.freeze(timed...)
		}
		thaw()
		looping, err = l.resumed(ctx, stopped)
		if thawTimed(); err != nil || len(looping) > 0 || len(timed) == 0 {
			return looping, false, err
		}
	}
	thaw()
	conflicted = slices.ContainsFunc(writes, isConflict)
	beside := recent.where(func(w rewrite) bool { return slices.Contains(timed, w.Key().GroupKind()) })
	if slowed := beside.slowedDown(len(writes), window); !conflicted && len(slowed) > 0 {
		looping, err = l.resumed(ctx, slowed)
		return looping, false, err
	}
	if suspects := l.elsewhere(beside, changed); !conflicted && len(suspects) > 0 {
		if looping, err = l.withTimersStalled(ctx, suspects, changed, window); err != nil || len(looping) > 0 {
			return looping, false, err
		}
	}
	until := l.now()
	return nil, conflicted, l.wait.sleep(ctx, window, func() bool { return len(l.rewrites(until)) > 0 })
}

// resumed returns the rewrites if they begin again at their old pace. Work that was only unfinished does not.
func (l *loopFinder) resumed(ctx context.Context, stopped rewrites) (rewrites, error) {
	from, lap := l.now(), stopped.lap()
	again := func() bool {
		return slices.ContainsFunc(l.rewrites(from), func(w rewrite) bool {
			return w.gap <= max(2*lap, loopPace) &&
				slices.ContainsFunc(stopped, func(old rewrite) bool { return old.Key().GroupKind() == w.Key().GroupKind() })
		})
	}
	if err := l.wait.sleep(ctx, 2*time.Second+3*lap, again); err != nil || !again() {
		return nil, err
	}
	return stopped, nil
}

func (l *loopFinder) writesSince(from time.Duration) []trace.Event {
	return slices.DeleteFunc(slices.Clone(l.recorder.Events()), func(e trace.Event) bool {
		// Kubernetes' own conflicts owe nothing to a held cache.
		byOthers := e.IsOthersWrite() && (e.Succeeded() || !e.Actor.IsBuiltIn())
		return e.At < from || !e.IsWrite() && !byOthers || e.DryRun || e.External != "" || e.Object.IsBookkeeping()
	})
}

// withoutNoOps drops the accepted writes of objects that have not changed from a time on. A reconcile that applies
// everything makes them on each retry, where they would pass for a timer's.
func (l *loopFinder) withoutNoOps(writes []trace.Event, from time.Duration) []trace.Event {
	changed := map[object.Key]bool{}
	for _, rec := range l.history.since(from) {
		changed[rec.Key()] = true
	}
	return slices.DeleteFunc(writes, func(e trace.Event) bool { return e.Succeeded() && e.Verb != "create" && !changed[e.Object] })
}

// stoppedKinds returns the rewrites that had stopped while events were held, and the kinds that a timer went on writing.
func (c rewrites) stoppedKinds(before []trace.Event, heldAt time.Duration, during []trace.Event) (stopped rewrites, timed []schema.GroupKind) {
	stopped = c.where(func(w rewrite) bool { return len(ofKind(during, w.Key().GroupKind())) == 0 })
	for _, kind := range kindsOf(during) {
		own, writes := c.where(func(w rewrite) bool { return w.Key().GroupKind() == kind }), ofKind(during, kind)
		untried := own.where(func(w rewrite) bool {
			return !slices.ContainsFunc(writes, func(e trace.Event) bool { return e.Object == w.Key() })
		})
		// Conflicts on the held cache are only retries. A timer would have tried every object,
		// unless one reconcile writes them all, and then it pauses after each lap.
		onlyRetried := slices.ContainsFunc(writes, isConflict) && !slices.ContainsFunc(writes, trace.Event.Succeeded)
		if onlyRetried && 2*len(untried) > len(own) && !pausedWithin(ofKind(before, kind), heldAt, own.pace()) {
			stopped = append(stopped, untried...)
		} else {
			timed = append(timed, kind)
		}
	}
	slices.SortFunc(stopped, func(a, b rewrite) int { return cmp.Compare(a.at, b.at) })
	return stopped, timed
}

func ofKind(writes []trace.Event, kind schema.GroupKind) []trace.Event {
	return slices.DeleteFunc(slices.Clone(writes), func(e trace.Event) bool { return e.Object.GroupKind() != kind })
}

func kindsOf(writes []trace.Event) (kinds []schema.GroupKind) {
	for _, e := range writes {
		if !slices.Contains(kinds, e.Object.GroupKind()) {
			kinds = append(kinds, e.Object.GroupKind())
		}
	}
	return kinds
}

// slowedDown returns the rewrites that were much faster than the given number of writes in a window.
func (c rewrites) slowedDown(writes int, window time.Duration) rewrites {
	if len(c) == 0 {
		return nil
	}
	pace := c.pace()
	return c.where(func(w rewrite) bool { return pace*slowDown*time.Duration(writes) <= window && w.gap <= 2*pace })
}

// pausedWithin reports whether there was no write for most of the lap that ended at a time.
func pausedWithin(writes []trace.Event, end, lap time.Duration) bool {
	// The lap's ends may cut a pause in two, so half a lap more is looked at.
	last, longest := end-lap*3/2, time.Duration(0)
	for _, e := range writes {
		if e.At > last {
			last, longest = e.At, max(longest, e.At-last)
		}
	}
	return max(longest, end-last) > max(loopPace, lap/2)
}

func isConflict(e trace.Event) bool { return e.Code == http.StatusConflict && e.Verb != "create" }
