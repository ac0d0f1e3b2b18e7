package execute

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
	// churnChanges is how many changes of one object make it worth a closer look.
	churnChanges = 5
	// churnLook is how long a run looks to see whether they go on.
	churnLook = 500 * time.Millisecond
	// hurriedLook is how long a hurried run watches them if they do.
	hurriedLook = time.Second
	// loopPace is the gap between writes below which no timer is a plausible cause.
	loopPace = 100 * time.Millisecond
	// untappedLoop is how many such writes in a row make a loop where there is no tap.
	untappedLoop = 50
)

// churn is the changes of one object, or of objects with one generated name.
type churn []record

// busiest returns the changes of the object that changed most, known heartbeats aside.
func (r *run) busiest(since time.Duration) (most churn) {
	byAlias := map[object.Key]churn{}
	for _, rec := range r.history.since(since) {
		if len(r.placesOf(rec)) == 0 {
			continue
		}
		alias := r.Goal.Noise.Alias(rec.Latest())
		if rec.Old == nil {
			// A loop may create without end, under ever new names.
			alias.Name = ""
		}
		if byAlias[alias] = append(byAlias[alias], rec); len(byAlias[alias]) > len(most) {
			most = byAlias[alias]
		}
	}
	return most
}

// placesOf returns what a change touched, known heartbeats and ignored fields aside.
func (r *run) placesOf(rec record) []state.Place {
	var places []state.Place
	for _, field := range state.Touched(rec.Change) {
		place := state.Place{Alias: r.Goal.Noise.Alias(rec.Latest()), Field: field}
		if r.Pace == Patient || !r.Goal.Noise.Ticks(place) {
			places = append(places, place)
		}
	}
	return places
}

// stillChanging reports whether a subject that counts as at rest goes on changing an object.
func (r *run) stillChanging(ctx context.Context, since time.Duration) (bool, error) {
	if len(r.busiest(since)) < churnChanges {
		return false, nil
	}
	from := r.now()
	moved := func() bool { return len(r.busiest(from)) > 0 }
	err := r.idle(ctx, churnLook, moved)
	return moved(), err
}

// examineChurn sorts out what changed while the run waited: a hot loop, a heartbeat, or work done late.
func (r *run) examineChurn(ctx context.Context, from time.Duration) error {
	now := r.now()
	if now-from < hurriedLook {
		return nil
	}
	if recent := r.busiest((from + now) / 2); len(recent) >= churnChanges-1 {
		if hot, err := r.wakesItself(ctx, recent); err != nil {
			return err
		} else if hot {
			r.seen.Loop, r.seen.End.At = recent.loop(), now
			return errEnded
		}
	}
	count, last := map[state.Place]int{}, map[state.Place]time.Duration{}
	for _, rec := range r.history.since(from) {
		for _, place := range r.placesOf(rec) {
			count[place]++
			last[place] = rec.at
		}
	}
	for place, n := range count {
		if n > 1 && last[place] > (from+now)/2 {
			r.seen.Heartbeats = append(r.seen.Heartbeats, place)
		}
	}
	revision := r.lastMeaningfulRevision(from)
	if r.seen.MovedLate = revision != 0; r.seen.MovedLate && r.Pace == Patient {
		r.seen.Lag = r.lag(from, revision)
	}
	return nil
}

// wakesItself tells a hot loop from a timer, by experiment: with its watch
// events held back a loop stops, and a timer goes on.
func (r *run) wakesItself(ctx context.Context, changes churn) (bool, error) {
	const tries = 3
	gap := changes.meanGap()
	if r.tap == nil {
		// No experiment is possible, so only a pace that no timer explains counts, and only if it has not stopped.
		return gap < loopPace && r.now()-changes[len(changes)-1].at < churnLook && len(changes) >= untappedLoop, nil
	}
	for range tries {
		r.note("watch events are held back, to see whether the writes stop")
		thaw := r.tap.Freeze()
		err := r.idle(ctx, max(churnLook, 2*gap), never)
		from, window := r.now(), max(time.Second, 4*gap)
		if err == nil {
			err = r.idle(ctx, window, never)
		}
		until := r.now()
		thaw()
		if err == nil {
			err = r.idle(ctx, window, func() bool { return len(r.history.since(until)) > 1 })
		}
		if err != nil {
			return false, err
		}
		accepted, refused := r.writesTo(changes[0].Key().Kind, from, until)
		resumed := len(r.history.since(until)) > 1
		switch {
		case accepted > int(window/gap)/10, refused > 0 && gap > churnLook:
			return false, nil
		case refused == 0:
			return resumed, nil
		}
		// Conflicts on the frozen cache put loop and timer alike into back-off, which tells nothing.
	}
	return gap < loopPace, nil
}

func (r *run) writesTo(kind string, from, until time.Duration) (accepted, refused int) {
	for _, e := range r.recorder.Events() {
		switch {
		case !e.IsWrite() || e.Object.Kind != kind || e.At < from || e.At > until:
		case e.Succeeded():
			accepted++
		default:
			refused++
		}
	}
	return accepted, refused
}

func (c churn) meanGap() time.Duration {
	return max(time.Microsecond, (c[len(c)-1].at-c[0].at)/time.Duration(len(c)-1))
}

func (c churn) loop() *judge.Loop {
	const maxFields = 3
	count := map[string]int{}
	for _, rec := range c {
		for _, field := range state.Touched(rec.Change) {
			count[field]++
		}
	}
	fields := slices.SortedFunc(maps.Keys(count), func(a, b string) int {
		return cmp.Or(count[b]-count[a], strings.Compare(a, b))
	})
	return &judge.Loop{Object: c[0].Key(), Fields: fields[:min(len(fields), maxFields)], PerSecond: 1 / c.meanGap().Seconds()}
}
