package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// rewrite is a change of something that had been changed before.
type rewrite struct {
	record
	// gap is the time since then.
	gap time.Duration
}

// rewrites is rewrites, of any objects, in their order.
type rewrites []rewrite

func (c rewrites) where(keep func(rewrite) bool) rewrites {
	return slices.DeleteFunc(slices.Clone(c), func(w rewrite) bool { return !keep(w) })
}

func (c rewrites) after(at time.Duration) rewrites {
	return c.where(func(w rewrite) bool { return w.at >= at })
}

// lap is the longest time that anything went without being rewritten.
func (c rewrites) lap() time.Duration {
	return slices.MaxFunc(c, func(a, b rewrite) int { return cmp.Compare(a.gap, b.gap) }).gap
}

// timeToDrain is how long writes may go on with no new event. The reconcile under way, and the one already queued, take up to a lap each.
func (c rewrites) timeToDrain() time.Duration { return max(rewriteWindow, c.lap()*9/4) }

// pace is the usual time between two rewrites of one thing.
func (c rewrites) pace() time.Duration {
	byGap := slices.SortedFunc(slices.Values(c), func(a, b rewrite) int { return cmp.Compare(a.gap, b.gap) })
	return max(time.Microsecond, byGap[len(c)/2].gap)
}

func (c rewrites) loop(events []trace.Event) *judge.Loop {
	const maxFields = 3
	objects, fields := map[object.Key]int{}, map[string]int{}
	for _, w := range c {
		objects[w.Key()]++
	}
	loop := &judge.Loop{Objects: commonestFirst(objects, object.Key.Compare), PerSecond: 1 / c.pace().Seconds()}
	if span := c[len(c)-1].at - c[0].at; len(c) > 2 && span > 0 {
		loop.PerSecond = float64(len(c)-1) / span.Seconds()
	}
	actors, writes := map[uint64]trace.Actor{}, map[trace.Actor]int{}
	for _, e := range events {
		if e.Type == trace.Change {
			actors[e.Revision] = e.Actor
		}
	}
	for _, w := range c {
		writes[actors[w.Revision]]++
	}
	loop.By = commonestFirst(writes, cmp.Compare)[0]
	if fight := c.fight(actors); fight != nil {
		first := slices.Index(loop.Objects, fight.Object)
		loop.Objects[0], loop.Objects[first], loop.Fight = fight.Object, loop.Objects[0], fight
	}
	for _, w := range c.where(func(w rewrite) bool { return w.Key() == loop.Objects[0] }) {
		for _, edit := range w.edits() {
			fields[edit.Field]++
		}
	}
	loop.Fields = commonestFirst(fields, strings.Compare)[:min(len(fields), maxFields)]
	return loop
}

// fight returns the field that the controller and another actor most often both write, or nil.
func (c rewrites) fight(actors map[uint64]trace.Actor) (worst *judge.Fight) {
	var most int
	writes := map[judge.Fight]int{}
	for _, w := range c {
		for _, edit := range w.edits() {
			own := judge.Fight{Object: w.Key(), Field: edit.Field, With: actors[w.Revision]}
			writes[own]++
			ours := own
			ours.With = trace.ByController
			if count := min(writes[own], writes[ours]); own != ours && count > most && isRival(own.With, edit) {
				most, worst = count, &own
			}
		}
	}
	return worst
}

// isRival excludes those who only finish the deletions that the controller has asked for.
func isRival(actor trace.Actor, edit object.Edit) bool {
	return actor == trace.ByManager || !actor.IsBuiltIn() || edit.Field != "" && edit.Field != state.Terminating && actor != trace.BySteps
}

func commonestFirst[K comparable](counts map[K]int, compare func(K, K) int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], compare(a, b)) })
}
