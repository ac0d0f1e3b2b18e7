package campaign

import (
	"context"
	"errors"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/run"
)

var errHeld = errors.New("a failure was held")

// Held is a failure that stands still for a person to look at.
type Held struct {
	run.Scene
	// Object is the one that went wrong.
	Object object.Key
}

// holds reports whether a follow-up is of a failure that would fail the invocation, and so is to be held.
func (c *campaign) holds(q *followUp) (holds bool) {
	c.findings.withGroup(q, func(g group, _ []*followUp) { holds = c.Hold != nil && c.Accept[g.ID] == "" })
	return holds
}

// repeatAndHold repeats a failure until it shows again, and ends all other runs while it is held.
func (c *campaign) repeatAndHold(ctx context.Context, q *followUp) {
	for round := 0; round < maxRepeats && ctx.Err() == nil; round++ {
		w := c.exampleFor(q, round)
		own, cancel := context.WithCancel(c.parent)
		outlive := context.AfterFunc(ctx, cancel)
		hold := func(seen *judge.Observation) run.Viewer {
			if seen != nil && judge.Judge(w.run.Spec, seen, w.goal).Again(w.failure) == nil || c.held.Swap(true) || !outlive() {
				return nil
			}
			c.abort(errHeld)
			return func(scene run.Scene) <-chan struct{} { return c.show(q, w, scene) }
		}
		options := run.Options{Pace: run.Patient, Person: run.Person{Hold: hold}}
		if w.seen.Passage != nil && w.failure.IsAboutState() {
			options.FailsAt = w.seen.End.At
		}
		repeated, _ := c.makeOnce(own, w.run, request{shownAs: "again, to hold it", Options: options})
		outlive()
		cancel()
		if ctx.Err() == nil {
			c.countRepeatOf(ctx, q, w, repeated)
		}
	}
}

func (c *campaign) show(q *followUp, w example, scene run.Scene) <-chan struct{} {
	c.findings.mu.Lock()
	q.attempts++
	q.recurred++
	c.findings.mu.Unlock()
	c.announce(q)
	c.phase("holding")
	c.warn("Nothing more was tried, because --hold stops at the first failure.")
	return c.Hold(Held{scene, w.failure.Object})
}
