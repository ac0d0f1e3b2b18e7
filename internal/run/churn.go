package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// restlessChanges is how many changes of one object make it worth seeing whether they go on.
	restlessChanges = 5
	// churnLook is how long a run looks to see whether they do.
	churnLook = 500 * time.Millisecond
	// hurriedLook is how long a hurried run watches them if they do.
	hurriedLook = time.Second
)

// rewrite is a change of something that had been changed before.
type rewrite struct {
	record
	// gap is the time since then.
	gap time.Duration
}

// churn is rewrites, of any objects, in their order.
type churn []rewrite

// placesOf returns what a change touched. Only a patient run looks again at known heartbeats.
func (r *run) placesOf(rec record) []state.Place {
	var places []state.Place
	for _, edit := range state.Edits(rec.Change) {
		place := state.Place{Alias: r.Goal.Noise.Alias(rec.Latest()), Field: edit.Field}
		if r.Pace == Patient || !r.Goal.Noise.Ticks(place) {
			places = append(places, place)
		}
	}
	return places
}

// rewrites returns the changes from a time on that touch what another since then has touched.
func (r *run) rewrites(since time.Duration) (all churn) {
	last := map[state.Place]time.Duration{}
	for _, rec := range r.history.since(since) {
		gap, again := time.Duration(0), false
		for _, place := range r.placesOf(rec) {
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

// stillChanging reports whether a subject that counts as at rest goes on changing an object.
func (r *run) stillChanging(ctx context.Context, since time.Duration) (bool, error) {
	if len(r.busiest(since)) < restlessChanges {
		return false, nil
	}
	from := r.now()
	moved := func() bool { return len(r.busiest(from)) > 0 }
	err := r.idle(ctx, churnLook, moved)
	return moved(), err
}

// busiest returns the changes of the object that changed most.
func (r *run) busiest(since time.Duration) (most []record) {
	byAlias := map[object.Key][]record{}
	for _, rec := range r.history.since(since) {
		if len(r.placesOf(rec)) == 0 {
			continue
		}
		alias := r.Goal.Noise.Alias(rec.Latest())
		if rec.Old == nil {
			alias.Name = ""
		}
		if byAlias[alias] = append(byAlias[alias], rec); len(byAlias[alias]) > len(most) {
			most = byAlias[alias]
		}
	}
	return most
}

// examineChurn sorts out what changed while the run waited, from a time on: a hot loop, a heartbeat, or work
// done late. The changes since an earlier time count as the first of their series.
func (r *run) examineChurn(ctx context.Context, since, from time.Duration) error {
	now := r.now()
	if now-from < hurriedLook {
		return nil
	}
	all := r.rewrites(since).after(from)
	if recent := all.after((from + now) / 2); len(all) > 1 && len(recent) > 0 {
		looping, err := r.wakesItself(ctx, recent)
		if err != nil {
			return err
		}
		if len(looping) > 0 {
			r.seen.Loop = looping.loop()
			return r.breakDown()
		}
	}
	if err := r.findHeartbeats(ctx, from, (from+now)/2); err != nil {
		return err
	}
	if revision := r.lastMeaningfulRevision(from); revision != 0 {
		if r.seen.MovedLate = true; r.Pace == Patient {
			r.seen.Lag = r.lag(from, revision)
		}
	}
	return nil
}

func (c churn) where(keep func(rewrite) bool) churn {
	return slices.DeleteFunc(slices.Clone(c), func(w rewrite) bool { return !keep(w) })
}

func (c churn) after(at time.Duration) churn {
	return c.where(func(w rewrite) bool { return w.at >= at })
}

// lap is the longest time that anything went without being rewritten.
func (c churn) lap() time.Duration {
	return slices.MaxFunc(c, func(a, b rewrite) int { return cmp.Compare(a.gap, b.gap) }).gap
}

// pace is the usual time between two rewrites of one thing.
func (c churn) pace() time.Duration {
	byGap := slices.SortedFunc(slices.Values(c), func(a, b rewrite) int { return cmp.Compare(a.gap, b.gap) })
	return max(time.Microsecond, byGap[len(c)/2].gap)
}

func (c churn) loop() *judge.Loop {
	const maxFields = 3
	objects, fields := map[object.Key]int{}, map[string]int{}
	for _, w := range c {
		objects[w.Key()]++
	}
	loop := &judge.Loop{Objects: commonestFirst(objects, object.Key.Compare), PerSecond: 1 / c.pace().Seconds()}
	if span := c[len(c)-1].at - c[0].at; len(c) > 2 && span > 0 {
		loop.PerSecond = float64(len(c)-1) / span.Seconds()
	}
	for _, w := range c.where(func(w rewrite) bool { return w.Key() == loop.Objects[0] }) {
		for _, edit := range state.Edits(w.Change) {
			fields[edit.Field]++
		}
	}
	loop.Fields = commonestFirst(fields, strings.Compare)[:min(len(fields), maxFields)]
	return loop
}

func commonestFirst[K comparable](counts map[K]int, compare func(K, K) int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], compare(a, b)) })
}
