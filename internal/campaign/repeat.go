package campaign

import (
	"context"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/plan"
	"github.com/reconverge/reconverge/internal/run"
)

// repeat is a second go at a run that failed. It is watched past the deadline, to tell slow from stuck.
type repeat struct {
	stop context.CancelFunc
	// missed is closed once the controller has missed the deadline again, and done at the end.
	missed, done chan struct{}
	verdict      verdict
}

func (c *campaign) startRepeat(ctx context.Context, planned plan.Run) *repeat {
	ctx, stop := context.WithCancel(ctx)
	r := &repeat{stop: stop, missed: make(chan struct{}), done: make(chan struct{})}
	c.countRepeat(+1)
	c.background.Go(func() {
		defer c.countRepeat(-1)
		defer close(r.done)
		defer stop()
		options := run.Options{Pace: run.Patient, Horizon: c.horizon(planned.Spec), Missed: sync.OnceFunc(func() { close(r.missed) })}
		if v, err := c.makeConfirmed(ctx, planned, request{Options: options, repeats: true}); err == nil {
			r.verdict = v
		}
	})
	return r
}

func (c *campaign) countRepeat(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.repeating += change
}

// cancel may be called on a nil repeat.
func (r *repeat) cancel() {
	if r != nil {
		r.stop()
	}
}

// repeatEarly starts the repeat of a run that has yet to fail, if its symptom is new and jobs can be spared.
func (c *campaign) repeatEarly(ctx context.Context, run plan.Run, symptom string) *repeat {
	symptom = run.Scenario + " " + symptom
	c.mu.Lock()
	worthIt := c.Hold == nil && !c.isVirtual() && !c.symptoms[symptom] && c.repeating < min(2, c.Jobs/2)
	c.symptoms[symptom] = c.symptoms[symptom] || worthIt
	c.mu.Unlock()
	if !worthIt || c.gate.isNarrow() {
		return nil
	}
	return c.startRepeat(ctx, run)
}

// earlyRepeatDelay is how long a run has been wrong when its repeat is started.
const earlyRepeatDelay = time.Second

// earlyRepeat starts a run's repeat while the run still waits, so that their deadlines overlap.
type earlyRepeat struct {
	start   func(symptom string) *repeat
	timer   *time.Timer
	started chan *repeat
}

func (h *earlyRepeat) waiting(symptom string) {
	if symptom != "" && h.timer == nil {
		h.started = make(chan *repeat, 1)
		h.timer = time.AfterFunc(earlyRepeatDelay, func() { h.started <- h.start(symptom) })
	}
}

// end returns the repeat that was started, or nil.
func (h *earlyRepeat) end() *repeat {
	if h.timer == nil || h.timer.Stop() {
		return nil
	}
	return <-h.started
}
