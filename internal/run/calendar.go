package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// pile is how many objects of a kind are more than a controller keeps for the record.
const pile = 40

// calendar lets days pass. It implements [scenario.Calendar].
type calendar struct {
	*world
	wait      *waiter
	loops     *loopFinder
	observer  *observer
	diagnoser *diagnoser
	disturber *disturber

	agenda *judge.Agenda
	// stops counts those at which timers have changed each place of a kind.
	stops map[state.Place]int
}

func (c *calendar) PassTime(ctx context.Context, step scenario.PassTime) error {
	if c.time == nil {
		return stepError{errors.New("the step passTime needs a controller that runs as a process, on the virtual clock")}
	}
	c.seen.Passage, c.stops = &judge.Passage{Step: c.step, Began: c.now()}, map[state.Place]int{}
	c.agenda = c.Goal.NewAgenda(c.spec, c.seen, c.moment().State, step.For.Duration)
	for isLast := false; !isLast; {
		var stop time.Time
		stop, isLast = c.agenda.Next(c.time.Now().Add(-c.StopsLater))
		stop = stop.Add(c.StopsLater)
		restarts := step.Restart || isLast
		if restarts {
			// So that a controller that polls has just looked.
			if err := c.leap(ctx, stop.Add(-judge.Leeway)); err != nil {
				return err
			}
		}
		if err := c.leap(ctx, stop); err != nil {
			return err
		}
		if err := c.check(ctx, restarts, isLast); err != nil {
			return err
		}
	}
	c.seen.Passage.Growth = c.growth()
	return nil
}

// leap fires each timer that is due by then, once, and lets what follows from that come to its end.
func (c *calendar) leap(ctx context.Context, to time.Time) error {
	known, landed := c.history.length(), max(c.now(), to.Sub(c.Start))
	err := c.wait.leap(ctx, to)
	if err == nil && c.faults.Active() && len(c.faults.Fired()) > 0 {
		// A fault lasts for a moment, and not for days.
		err = inOrder(ctx, func(ctx context.Context) error { return c.disturber.Heal(ctx, "") }, c.observer.restBriefly)
	}
	if err != nil || c.history.length() == known {
		return err
	}
	if c.hasWorkedSince(known) {
		if err := c.observer.restBriefly(ctx); err != nil {
			return err
		}
		if err := c.loops.explainRewrites(ctx, landed, landed); err != nil {
			return err
		}
	}
	c.noteTimed(known)
	c.agenda.Read(c.moment().State, true)
	return nil
}

func (c *calendar) noteTimed(since int) {
	changed := map[state.Place]bool{}
	for _, rec := range c.history.since(0)[since:] {
		for _, edit := range rec.edits() {
			changed[state.Place{Alias: object.Key{Kind: rec.Key().Kind}, Field: state.Place{Alias: rec.Key(), Field: edit.Field}.Whole()}] = true
		}
	}
	for place := range changed {
		if c.stops[place]++; c.stops[place] == 2 {
			c.seen.Passage.Timed = append(c.seen.Passage.Timed, place)
		}
	}
}

// check ends the run if the controller has left something undone, which a restart may show.
func (c *calendar) check(ctx context.Context, restarts, isLast bool) error {
	before := c.moment()
	lapses := c.agenda.Lapses(before.State, isLast)
	if len(lapses) > 0 {
		err := c.observer.rest(ctx, c.now()+min(judge.Leeway, c.longestWait()), func() (bool, error) {
			before = c.moment()
			c.agenda.Read(before.State, true)
			lapses = c.agenda.Lapses(before.State, isLast)
			return len(lapses) > 0, nil
		})
		if err != nil {
			return err
		}
	}
	if len(lapses) == 0 && !restarts {
		return nil
	}
	if c.FailsAt > 0 && c.now() > c.FailsAt-judge.Leeway/2 {
		if err := c.diagnoser.holder.offer(ctx, nil); err != nil {
			return err
		}
	}
	after, err := c.restart(ctx, "to see whether its timers have done all that is due")
	if err != nil || len(lapses) == 0 && !c.agenda.Suspects(before.State, after.State, isLast) {
		c.agenda.Read(after.State, false)
		return err
	}
	again, err := c.restart(ctx, "to see whether every restart changes it")
	if err != nil {
		return err
	}
	end, settled, fails := c.agenda.Review(lapses, judge.Restarts{Before: before, After: after, Again: again}, isLast)
	if !fails {
		c.agenda.Read(again.State, false)
		return nil
	}
	c.seen.End, c.seen.Settled, c.seen.AtStep, c.seen.Waited = end, settled, c.step, true
	c.seen.EveryRestart = c.Goal.Changes(c.spec, c.seen, after.State, again.State)
	return errEnded
}

func (c *calendar) restart(ctx context.Context, why string) (judge.Moment, error) {
	err := c.diagnoser.restartAndSettle(ctx, why)
	if err == nil {
		err = c.observer.restBriefly(ctx)
	}
	return c.moment(), err
}

// growth returns the kind of which most objects have come and none has gone, if that is many.
func (c *calendar) growth() (most *judge.Growth) {
	made, pruned := map[string]*judge.Growth{}, map[string]bool{}
	for _, rec := range c.history.since(c.seen.Passage.Began) {
		switch kind := rec.Key().Kind; {
		case rec.New == nil:
			pruned[kind] = true
		// What Kubernetes makes of a workload comes and goes with that.
		case rec.Old != nil, state.IsByproduct(rec.New), rec.Key().IsCore("Pod") && hasWorkload(rec.New), c.Goal.Noise.Ignores(rec.New, ""):
		case made[kind] == nil:
			made[kind] = &judge.Growth{Last: rec.Key(), Count: 1}
		default:
			made[kind].Last, made[kind].Count = rec.Key(), made[kind].Count+1
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(made)) {
		if g := made[kind]; !pruned[kind] && g.Count >= pile && (most == nil || g.Count > most.Count) {
			most = g
		}
	}
	return most
}

func hasWorkload(pod *unstructured.Unstructured) bool {
	_, kept := object.WorkloadOf(pod)
	return kept
}
