package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/tap"
)

// other is a further controller. It has a tap of its own, which no fault reaches.
type other struct {
	name    string
	subject subject.Subject
	tap     *tap.Tap
	running bool
	// admits says that it serves webhooks.
	admits bool
	// hasBeenIdle tells a crash from a command that was never going to run.
	hasBeenIdle bool
}

// otherControllers keeps the further controllers in the state that the steps ask for. It implements [scenario.Others].
type otherControllers struct {
	*world
	// prepare makes them, unless that has been done.
	prepare func() error
}

// taps returns those of all controllers.
func (w *world) taps() (taps []*tap.Tap) {
	if w.tap != nil {
		taps = append(taps, w.tap)
	}
	for _, o := range w.others {
		taps = append(taps, o.tap)
	}
	return taps
}

// freeze holds back the watch events of all controllers.
func (w *world) freeze(kinds ...schema.GroupKind) (thaw func()) {
	var thaws []func()
	for _, t := range w.taps() {
		thaws = append(thaws, t.Freeze(kinds...))
	}
	return func() {
		for _, thaw := range thaws {
			thaw()
		}
	}
}

func (c *otherControllers) Act(ctx context.Context, act scenario.OtherController) error {
	o := c.others[slices.IndexFunc(c.others, func(o *other) bool { return o.name == act.Name })]
	if act.Action != scenario.StartProgram {
		o.running = false
		if err := c.account(o, o.subject.Stop(ctx, true)); err != nil || act.Action == scenario.StopProgram {
			return err
		}
	}
	o.running = true
	return o.subject.Start(ctx)
}

func (c *otherControllers) restart(ctx context.Context, o *other) error {
	return c.Act(ctx, scenario.OtherController{Name: o.name, Action: scenario.RestartProgram})
}

func (c *otherControllers) restartAll(ctx context.Context) error {
	return each(ctx, c.others, c.restart)
}

// start starts those that are down: before the steps all but the late ones, and after them all. It reports whether there were any.
func (c *otherControllers) start(ctx context.Context, lateToo bool) (started bool, err error) {
	if err := c.prepare(); err != nil {
		return false, err
	}
	for _, o := range c.others {
		if !o.running && (lateToo || !c.spec.StartsLate(o.name)) {
			if err := c.Act(ctx, scenario.OtherController{Name: o.name, Action: scenario.StartProgram}); err != nil {
				return false, err
			}
			started = true
		}
	}
	if started && slices.ContainsFunc(c.others, func(o *other) bool { return o.admits }) {
		// The controller's first writes would be refused. One may wait for another's certificate.
		for range len(c.others) + 1 {
			if changed, err := c.settle(ctx, max(c.Within, idleLimit)); err != nil || !changed {
				return started, err
			}
		}
	}
	return started, nil
}

// settle waits until each is idle, and reports whether anything has changed meanwhile that the others have yet to answer.
func (c *otherControllers) settle(ctx context.Context, limit time.Duration) (changed bool, err error) {
	if len(c.others) == 0 {
		return false, nil
	}
	before := c.history.length()
	for _, o := range c.others {
		if !o.running {
			continue
		}
		if _, err := o.subject.Settle(ctx, limit); err != nil {
			return false, c.account(o, err)
		}
		o.hasBeenIdle = true
	}
	return c.history.length() != before, nil
}

func (c *otherControllers) account(o *other, err error) error {
	exit, exited := errors.AsType[*subject.Exit](err)
	switch {
	case exited && (o.hasBeenIdle || exit.Panic != ""):
		c.seen.Crashes = append(c.seen.Crashes, judge.Crash{
			By: o.name, Step: c.step, State: exit.State, Panic: exit.Panic, Site: exit.Site, Output: exit.Output, Lasting: true,
		})
		return c.breakDown()
	case exited || errors.Is(err, subject.ErrSilent) || errors.Is(err, subject.ErrNoWebhookServer):
		return &NotStarted{Reason: fmt.Sprintf("%s, which runs beside it, has failed: %s", o.name, strings.Replace(err.Error(), "the controller", "it", 1)), PortInUse: exited && exit.PortInUse(), Other: o.name}
	}
	return err
}

// observe notes who wrote what. To the controller under test, what the others write is an input.
func (c *otherControllers) observe() {
	if len(c.others) == 0 {
		return
	}
	changes := map[uint64]trace.Event{}
	for _, e := range c.seen.Events {
		if e.Type == trace.Change {
			changes[e.Revision] = e
		}
	}
	writers := map[state.Place]trace.Actor{}
	for _, rec := range c.history.since(0) {
		change := changes[rec.Revision]
		for _, edit := range rec.edits() {
			writers[state.Place{Alias: rec.Key(), Field: edit.Field}] = change.Actor
		}
		if !change.Actor.IsBuiltIn() && rec.at <= c.seen.End.At {
			input := trace.Input{At: rec.at, Step: change.Step, Object: rec.Key(), Action: trace.MarkedReady, How: change.Verb + " by " + string(change.Actor)}
			c.seen.Inputs = append(c.seen.Inputs, input)
		}
	}
	for place, actor := range writers {
		c.seen.Writers = append(c.seen.Writers, judge.Writer{Place: place, Actor: actor})
	}
	slices.SortStableFunc(c.seen.Inputs, func(a, b trace.Input) int { return int(a.At - b.At) })
}
