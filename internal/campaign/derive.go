package campaign

import (
	"context"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// deriver plans an exploration's faults from its bases, the runs without one, as they end. A fault that several
// bases show goes to the first. So bases are swept in a fixed order, and a run's ID owes nothing to timing.
type deriver struct {
	*scheduler

	sweeping sync.Mutex
	sweeper  plan.Sweeper
	// bases has nil for each that is yet to end. The first swept of them are done with.
	bases []*base
	swept int
	// isOpen says that the reference run, which goes before all bases, has no more to show.
	isOpen bool
}

// base is a run without a fault, and what it showed if faults are to be planned from it.
type base struct {
	plan.Run
	seen    *judge.Observation
	hasNote bool
}

// recorded returns a base as it is to be planned from, by all that is now known to vary.
func (c *campaign) recorded(b base) plan.Base {
	return plan.Base{Run: b.Run, Seen: b.seen.Recording(c.noise(b.Scenario, b.Spec))}
}

func newDeriver(s *scheduler) *deriver {
	return &deriver{scheduler: s, sweeper: plan.Sweeper{Samples: true, KeepsEqual: s.c.Alone}}
}

func (c *campaign) isBase(run plan.Run) bool { return c.Bases == nil || c.Bases(run) }

// strikeReference plans the faults that the reference run shows, or those that are new.
func (d *deriver) strikeReference(ctx context.Context, reference base) {
	if d.c.Launcher.Traits().Untapped {
		d.plan(ctx, 1, new(plan.Sweeper).Sweep(d.c.recorded(reference), scenario.SweepRestart))
	}
	if !d.c.isBase(reference.Run) {
		return
	}
	if !d.c.hasEnded(ctx) {
		reference = d.c.baseOf(ctx, reference.Run)
	}
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	if reference.seen != nil {
		d.sweep(ctx, 1, reference)
	}
}

// addStage queues runs. The bases of other shards are made too, for their traces alone.
func (d *deriver) addStage(ctx context.Context, stage plan.Stage) {
	defer d.plan(ctx, 0, d.c.possible(stage.Others))
	runs := d.unknown(stage.Bases)
	own := map[string]*entry{}
	for _, e := range d.c.admit(runs) {
		own[e.ID] = e
	}
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	for _, run := range runs {
		e, position := own[run.ID], len(d.bases)
		switch {
		case d.c.isBase(run):
			d.bases = append(d.bases, nil)
			d.add(run, func() {
				if e != nil {
					e.isBase = true
					d.c.work(ctx, e)
				}
				d.derive(ctx, position, run)
			})
		case e != nil:
			d.add(run, func() { d.c.work(ctx, e) })
		}
	}
}

func (d *deriver) derive(ctx context.Context, position int, run plan.Run) {
	b := base{Run: run}
	if d.c.hasEnded(ctx) {
		d.c.missedBase(run, run.Families(d.c.Launcher.Traits().Untapped)...)
	} else {
		b = d.c.baseOf(ctx, run)
	}
	if b.seen != nil && run.CoverageFamily() == plan.FamilyChanges {
		d.c.reachedBase(d.plan(ctx, 2+position, plan.Unseen(d.c.recorded(b))), plan.UnseenFamilies...)
		d.planTimeAfter(ctx, run)
		recorded := d.c.recorded(b)
		d.plan(ctx, 2+position, d.c.possible(slices.Concat(
			plan.DuringRollout(recorded), plan.WhileOthersDown(b.Run), plan.Blocked(recorded), d.c.exploration.TakenBack(run), d.c.exploration.UpgradesAround(recorded))))
	}
	d.advance(ctx, func() { d.bases[position] = &b })
}

// open lets the bases be swept.
func (d *deriver) open(ctx context.Context) { d.advance(ctx, func() { d.isOpen = true }) }

func (d *deriver) advance(ctx context.Context, change func()) {
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	change()
	for ; d.isOpen && d.swept < len(d.bases) && d.bases[d.swept] != nil; d.swept++ {
		if base := d.bases[d.swept]; base.seen != nil {
			d.c.reachedBase(d.sweep(ctx, 2+d.swept, *base), plan.SweptFamilies...)
		}
	}
}

func (d *deriver) sweep(ctx context.Context, place int, b base) []*entry {
	var runs []plan.Run
	recorded := d.c.recorded(b)
	for _, family := range plan.SweptFamilies {
		runs = append(runs, d.sweeper.Sweep(recorded, family)...)
	}
	return d.plan(ctx, place, runs)
}
