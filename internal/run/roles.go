package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/tap"
)

// roleTester finds out whether what a role refuses is what holds a controller up, by letting that through.
type roleTester struct {
	*world
	controller *controller
	wait       *waiter
	observer   *observer
}

// limitedTaps returns those of the controllers that run under roles of their own.
func (w *world) limitedTaps() []*tap.Tap {
	return slices.DeleteFunc(w.taps(), func(t *tap.Tap) bool { return t.User() == "" })
}

func (w *world) users() (users []string) {
	for _, t := range w.limitedTaps() {
		users = append(users, t.User())
	}
	return users
}

func (r *roleTester) isDenied() (denied, insisted bool) {
	if r.seen.Users = r.users(); len(r.seen.Users) == 0 || r.isPrevious() {
		return false, false
	}
	return r.seen.IsDenied(r.recorder.Events())
}

// isWorthTrying spares most runs of a controller that takes no for an answer.
func (r *roleTester) isWorthTrying(met bool) bool {
	denied, insisted := r.isDenied()
	return denied && (insisted || !met || r.Pace == Patient)
}

func (r *roleTester) waive(ctx context.Context) error {
	r.note("restart, with all let through that a role refuses, to see whether that is what holds it up")
	r.seen.Waiver = &judge.Waiver{At: r.now()}
	for _, t := range r.limitedTaps() {
		t.WaiveRole()
	}
	if err := errors.Join(r.wait.others.restartAll(ctx), r.controller.Restart(ctx, true)); err != nil {
		return err
	}
	return r.wait.settle(ctx)
}

func (r *roleTester) noteGranted() {
	for _, t := range r.limitedTaps() {
		r.seen.Waiver.Granted = append(r.seen.Waiver.Granted, t.Granted()...)
	}
}

// tryOnState follows the plain restart, so that what any restart changes is known.
func (r *roleTester) tryOnState(ctx context.Context, want target, met bool) error {
	err := r.waive(ctx)
	defer r.noteGranted()
	if err != nil {
		return err
	}
	after, _, err := r.observer.look(ctx, want)
	anyway := r.Goal.Changes(r.spec, r.seen, r.seen.End.State, r.seen.Settled.State)
	r.seen.Waiver.Unmet = !met
	r.seen.Waiver.Changes = slices.DeleteFunc(r.Goal.Changes(r.spec, r.seen, r.seen.Settled.State, after.State), func(d state.Difference) bool {
		return slices.ContainsFunc(anyway, func(other state.Difference) bool { return other.Place == d.Place })
	})
	return err
}

// tryOnFailure takes a run that has ended because the controller does not start, has exited, or fails its webhook.
// again does once more what failed. It returns the error with which the run ends.
func (r *roleTester) tryOnFailure(ctx context.Context, failure error, again func(context.Context) error) error {
	_, notStarted := errors.AsType[*NotStarted](failure)
	crashes := r.seen.Crashes
	exited := errors.Is(failure, errEnded) && slices.ContainsFunc(crashes, func(c judge.Crash) bool { return c.Lasting && c.Panic == "" })
	// The experiment starts the controller, so it would also mend a webhook that is down only because a step has stopped it.
	failsWebhook := r.controller.isActive() && r.failedByWebhook(failure)
	if r.controller.subject == nil || !notStarted && !exited && !failsWebhook {
		return failure
	}
	if denied, _ := r.isDenied(); !denied || r.seen.Waiver != nil {
		return failure
	}
	end := r.seen.End
	if !exited {
		_ = r.breakDown()
		end = r.seen.End
	}
	err := inOrder(ctx, r.waive, again)
	r.seen.End, r.seen.Settled, r.seen.Crashes = end, end, crashes
	if r.noteGranted(); err != nil || len(r.seen.Waiver.Granted) == 0 {
		r.seen.Waiver = nil
		return failure
	}
	r.seen.Waiver.Revived = true
	r.seen.Crashes = slices.DeleteFunc(crashes, func(c judge.Crash) bool { return c.Panic == "" })
	return errEnded
}

// failedByWebhook reports whether a webhook has refused a write or has not answered, and no fault accounts for that.
// The server tells of both only in words.
func (r *roleTester) failedByWebhook(failure error) bool {
	return failure != nil && strings.Contains(failure.Error(), "webhook") && len(r.faults.Fired()) == 0
}
