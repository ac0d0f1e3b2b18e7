package campaign

import (
	"context"
	"time"

	"github.com/reconverge/reconverge/internal/plan"
)

// timePlace puts the runs in which days pass before the edits in the report.
const timePlace = editsPlace - 1

// planTime plans the runs in which days pass from the reference state.
func (d *deriver) planTime(ctx context.Context) {
	if d.isVirtual() {
		undisturbed, restarted := d.exploration.TimePasses()
		d.planWithTimerFaults(ctx, undisturbed)
		d.enqueue(ctx, timePlace, restarted...)
	}
}

// planTimeAfter does so after a change that has passed, so that no bug of the change shows again as one of time.
func (d *deriver) planTimeAfter(ctx context.Context, change plan.Run) {
	if run, planned := d.exploration.TimePassesAfter(change); planned && d.isVirtual() {
		undisturbed, _ := d.exploration.TimePasses()
		d.planWithTimerFaults(ctx, run, undisturbed)
	}
}

// planWithTimerFaults plans a run and, once that has passed, faults on the requests that it makes and the known runs do not.
func (d *deriver) planWithTimerFaults(ctx context.Context, run plan.Run, known ...plan.Run) {
	d.enqueueBase(ctx, timePlace, run, func() {
		var recorded []plan.Base
		var renewsAfter time.Duration
		for _, r := range append([]plan.Run{run}, known...) {
			if !d.isBase(run) || d.hasEnded(ctx) {
				return
			}
			if b := d.baseOf(ctx, r); b.seen != nil {
				recorded, renewsAfter = append(recorded, d.recorded(b)), b.seen.LastRenewal()
			} else {
				return
			}
		}
		if len(known) == 0 && renewsAfter > 0 {
			d.enqueue(ctx, timePlace, d.exploration.RestartBeforeRenewal(renewsAfter))
		}
		d.enqueue(ctx, timePlace, plan.TimerFaults(recorded[0], recorded[1:]...)...)
	})
}
