package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
	"github.com/reconverge/reconverge/internal/plan"
)

// soakPlace puts the sequences last in the report.
const soakPlace = 2 * editsPlace

// soak makes sequences of changes and faults, once the plan has ended.
func (d *deriver) soak(ctx context.Context) {
	c := d.c
	if c.Soak == 0 && len(c.Sequences) == 0 || ctx.Err() != nil {
		return
	}
	soak := c.exploration.Soak(d.cleanBases(), c.failedRuns(), c.waitsFree())
	if soak == nil {
		c.warn("There was no soak: it is made of changes that have passed with no note, and there are none.")
		return
	}
	c.budget.lift()
	for _, number := range c.Sequences {
		sequence := soak.Sequence(number)
		d.add(sequence.Plain, func() { d.makeSequence(ctx, number, sequence) })
	}
	until := time.Now().Add(c.Soak)
	var last atomic.Int64
	var addNext func()
	addNext = func() {
		d.add(plan.Run{}, func() {
			if ctx.Err() != nil || time.Now().After(until) {
				return
			}
			if number := int(last.Add(1)); number <= plan.MaxSequences {
				d.makeSequence(ctx, number, soak.Sequence(number))
				addNext()
			} else {
				c.warn(fmt.Sprintf("The soak ended early, at its limit of %d sequences. Another --seed gives others.", plan.MaxSequences))
			}
		})
	}
	if len(c.Sequences) == 0 {
		c.phase("soaking for " + spelling.Span(c.Soak))
		for range c.Jobs {
			addNext()
		}
	}
	d.run()
}

func (d *deriver) cleanBases() (clean []plan.Base) {
	for _, b := range d.bases {
		if b != nil && b.seen != nil && !b.hasNote {
			clean = append(clean, d.c.recorded(*b))
		}
	}
	return clean
}

func (c *campaign) failedRuns() (failed []plan.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.planned {
		if e.outcome.Outcome == result.Failed {
			failed = append(failed, e.Run)
		}
	}
	return failed
}

// makeSequence adds the faults only if the changes pass without them.
func (d *deriver) makeSequence(ctx context.Context, number int, sequence plan.Sequence) {
	c := d.c
	work := func(run plan.Run) {
		for _, e := range c.admit(d.unknown([]plan.Run{run})) {
			e.place = soakPlace + number
			c.work(ctx, e)
		}
	}
	// A night's baselines would fill the memory.
	defer c.forgetBaseline(plan.ExploreName, plan.Plain(sequence.Plain.Spec))
	work(sequence.Plain)
	isWanted := slices.Contains(c.Sequences, number) || !sequence.HasKnownBug && c.wants(sequence.WithFaults(sequence.Plain))
	if !isWanted || !sequence.Plain.InShard(c.Shard, 0) {
		return
	}
	if b := c.baseOf(ctx, sequence.Plain); b.seen != nil {
		faulted := sequence.WithFaults(b.Run)
		if work(faulted); faulted.Spec.Baseline != nil {
			c.forgetBaseline(plan.ExploreName, faulted.BaselineSpec())
		}
	}
}
