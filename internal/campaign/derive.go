package campaign

import (
	"context"
	"slices"
	"sync"

	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan"
)

// deriver plans an exploration's faults from its bases, the runs without one, as they end. A fault that several
// bases show goes to the first. So bases are swept in a fixed order, and a run's ID owes nothing to timing.
type deriver struct {
	*campaign

	sweeping sync.Mutex
	sweeper  plan.Sweeper
	// bases has nil for each that is yet to end. The first swept of them are done with.
	bases []*base
	swept int
}

func newDeriver(c *campaign) *deriver {
	return &deriver{campaign: c, sweeper: plan.Sweeper{Samples: true, KeepsEqual: c.Alone}}
}

func (d *deriver) sweepReference(ctx context.Context, reference base) {
	if d.Launcher.Traits().Untapped {
		d.enqueue(ctx, 1, new(plan.Sweeper).Sweep(d.recorded(reference), scenario.SweepRestart)...)
	}
	if !d.isBase(reference.Run) {
		return
	}
	if !d.hasEnded(ctx) {
		reference = d.baseOf(ctx, reference.Run)
	}
	if reference.seen != nil {
		d.sweep(ctx, 1, reference)
	}
}

// addStage queues runs. No base may be under way.
func (d *deriver) addStage(ctx context.Context, stage plan.Stage) {
	for _, run := range stage.Bases {
		if position := len(d.bases); d.isBase(run) {
			d.bases = append(d.bases, nil)
			d.enqueueBase(ctx, 0, run, func() { d.derive(ctx, position, run) })
		} else {
			d.enqueue(ctx, 0, run)
		}
	}
	d.enqueue(ctx, 0, d.possible(stage.Others)...)
}

func (d *deriver) derive(ctx context.Context, position int, run plan.Run) {
	b := base{Run: run}
	if d.hasEnded(ctx) {
		d.missedBase(run, run.Families(d.Launcher.Traits().Untapped)...)
	} else {
		b = d.baseOf(ctx, run)
	}
	if b.seen != nil && run.CoverageFamily() == plan.FamilyChanges {
		recorded := d.recorded(b)
		d.reachedBase(d.enqueue(ctx, 2+position, plan.Unseen(recorded)...), plan.UnseenFamilies...)
		d.planTimeAfter(ctx, run)
		d.enqueue(ctx, 2+position, d.possible(slices.Concat(
			plan.DuringRollout(recorded), plan.WhileOthersDown(b.Run), plan.Blocked(recorded), plan.FailingPods(recorded), plan.UnusualDeletions(recorded),
			plan.LostLeader(recorded), d.exploration.Variants(recorded), d.exploration.UpgradesAround(recorded)))...)
	}
	d.sweeping.Lock()
	defer d.sweeping.Unlock()
	for d.bases[position] = &b; d.swept < len(d.bases) && d.bases[d.swept] != nil; d.swept++ {
		if base := d.bases[d.swept]; base.seen != nil {
			d.reachedBase(d.sweep(ctx, 2+d.swept, *base), plan.SweptFamilies...)
		}
	}
}

func (d *deriver) sweep(ctx context.Context, place int, b base) []*entry {
	var runs []plan.Run
	recorded := d.recorded(b)
	for _, family := range plan.SweptFamilies {
		runs = append(runs, d.sweeper.Sweep(recorded, family)...)
	}
	return d.enqueue(ctx, place, append(runs, d.sweeper.Mishaps(recorded)...)...)
}
