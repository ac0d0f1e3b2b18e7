package campaign

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

var (
	sweptFamilies  = []scenario.Sweep{scenario.SweepError, scenario.SweepKill, scenario.SweepHold}
	unseenFamilies = []scenario.Sweep{scenario.SweepDown, scenario.SweepRelist}
)

// deriver plans an exploration's faults from its bases, the runs without one, as they end. A fault that several
// bases show goes to the first. So bases are swept in a fixed order, and a run's ID owes nothing to timing.
type deriver struct {
	*scheduler

	sweeping sync.Mutex
	sweeper  plan.Sweeper
	// bases has nil for each that is yet to end. The first swept of them are done with.
	bases []*endedBase
	swept int
	// isOpen says that the reference run, which goes before all bases, has no more to show.
	isOpen bool
}

// endedBase is a base, and the quiet that was known to make the controller idle when it was run.
type endedBase struct {
	plan.Base
	quiet time.Duration
}

func newDeriver(s *scheduler) *deriver {
	return &deriver{scheduler: s, sweeper: plan.Sweeper{Samples: true}}
}

func (c *campaign) isBase(run plan.Run) bool { return c.Bases == nil || c.Bases(run) }

// familiesFrom returns the families of faults that are derived from a base.
func (c *campaign) familiesFrom(base plan.Run) []scenario.Sweep {
	isChange, untapped := base.CoverageFamily() == plan.FamilyChanges, c.Launcher.Traits().Untapped
	switch {
	case isChange && untapped:
		return []scenario.Sweep{scenario.SweepDown}
	case isChange:
		return slices.Concat(sweptFamilies, unseenFamilies)
	case untapped:
		return nil
	}
	return slices.Clone(sweptFamilies)
}

// strikeReference plans the faults that the reference run shows, or those that are new.
func (d *deriver) strikeReference(ctx context.Context, reference plan.Base) {
	if d.c.Launcher.Traits().Untapped {
		d.plan(ctx, 1, new(plan.Sweeper).Sweep(reference, scenario.SweepRestart))
	}
	if !d.c.isBase(reference.Run) {
		return
	}
	if !d.c.hasEnded(ctx) {
		reference = d.c.baseOf(ctx, reference.Run)
	}
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	if reference.Seen != nil {
		d.sweep(ctx, 1, reference)
	}
}

// addBases queues runs. Those of other shards are made too, for their traces alone.
func (d *deriver) addBases(ctx context.Context, runs []plan.Run) {
	runs = d.unknown(runs)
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
	base := &endedBase{plan.Base{Run: run}, d.c.quiet(run.Scenario)}
	if d.c.hasEnded(ctx) {
		d.c.missedBase(d.c.familiesFrom(run)...)
	} else {
		base.Base = d.c.baseOf(ctx, run)
	}
	if base.Seen != nil && run.CoverageFamily() == plan.FamilyChanges {
		d.c.reachedBase(d.plan(ctx, 2+position, plan.Unseen(base.Base)), unseenFamilies...)
	}
	d.advance(ctx, func() { d.bases[position] = base })
}

// open lets the bases be swept.
func (d *deriver) open(ctx context.Context) { d.advance(ctx, func() { d.isOpen = true }) }

func (d *deriver) advance(ctx context.Context, change func()) {
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	change()
	for position, base := range d.bases {
		// Its steps may have ended in a pause of the controller, with requests still to come.
		if position >= d.swept && base != nil && base.quiet < d.c.quiet(base.Scenario) && !d.c.hasEnded(ctx) {
			d.bases[position] = nil
			d.add(base.Run, func() { d.derive(ctx, position, base.Run) })
		}
	}
	for ; d.isOpen && d.swept < len(d.bases) && d.bases[d.swept] != nil; d.swept++ {
		if base := d.bases[d.swept]; base.Seen != nil {
			d.c.reachedBase(d.sweep(ctx, 2+d.swept, base.Base), sweptFamilies...)
		}
	}
}

func (d *deriver) sweep(ctx context.Context, place int, base plan.Base) []*entry {
	d.sweeper.Noise = d.c.noise(base.Scenario, base.Spec)
	var runs []plan.Run
	for _, family := range sweptFamilies {
		runs = append(runs, d.sweeper.Sweep(base, family)...)
	}
	return d.plan(ctx, place, runs)
}
