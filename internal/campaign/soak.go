package campaign

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/plan"
)

// soakPlace puts the sequences last in the report.
const soakPlace = 2 * editsPlace

// soak makes sequences of changes and faults, once the plan has ended.
func (d *deriver) soak(ctx context.Context) {
	c := d.campaign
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
		run, _ := soak.Sequence(number)
		c.scheduler.add(run, func() { d.makeSequence(ctx, number, run) })
	}
	until := time.Now().Add(c.Soak)
	var last atomic.Int64
	var makeNext func()
	makeNext = func() {
		switch number := int(last.Add(1)); {
		case ctx.Err() != nil, time.Now().After(until):
		case number > plan.MaxSequences:
			c.warn(fmt.Sprintf("The soak ended early, at its limit of %d sequences. Another --seed gives others.", plan.MaxSequences))
		default:
			// A known bug would hide what the faults do together.
			if run, hasKnownBug := soak.Sequence(number); !hasKnownBug {
				d.makeSequence(ctx, number, run)
			}
			c.scheduler.add(plan.Run{}, makeNext)
		}
	}
	if len(c.Sequences) == 0 {
		c.phase("soaking until " + until.Format(time.TimeOnly))
		for range c.capacity.jobs {
			c.scheduler.add(plan.Run{}, makeNext)
		}
	}
	c.scheduler.wait()
}

func (d *deriver) cleanBases() (clean []plan.Base) {
	for _, b := range d.bases {
		if b != nil && b.seen != nil && !b.hasNote {
			clean = append(clean, d.recorded(*b))
		}
	}
	return clean
}

func (c *campaign) failedRuns() (failed []plan.Run) {
	for _, e := range c.planned {
		if e.outcome.Outcome == result.Failed {
			failed = append(failed, e.Run)
		}
	}
	return failed
}

func (d *deriver) makeSequence(ctx context.Context, number int, run plan.Run) {
	for _, e := range d.admit(soakPlace+number, run) {
		d.work(ctx, e)
		// A night's baselines would fill the memory.
		d.forgetBaseline(run.Scenario, run.BaselineSpec())
	}
}
