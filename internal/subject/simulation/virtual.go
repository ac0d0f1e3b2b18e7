package simulation

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/subject"
)

// Every span of virtual time that the harness chooses.
const (
	// moveTime is what a watch event or the start of a reconcile takes. Without it a loop would stop the clock.
	moveTime = time.Millisecond
	// quiet is the silence that counts as idle. It covers the first rounds of a back-off, and client-go's polling for a synced cache.
	quiet      = 250 * time.Millisecond
	startQuiet = time.Second
	// repeatingLimit is how long a controller that keeps repeating itself is given to become idle.
	repeatingLimit = 2 * time.Second
	// longestSleep lets the driver notice a cancelled run, and the watchdog see progress.
	longestSleep  = 10 * time.Minute
	shutdownGrace = 2 * time.Second
	// lastGrace outlasts a manager's own limit on its shutdown.
	lastGrace = 35 * time.Second
)

// virtual is a controller in virtual time. Its exported methods are called from
// outside the bubble, and pass the work to the driver inside.
type virtual struct {
	*host
	*bubble
	id atomic.Value
	// hung says that the bubble will never take another call.
	hung        bool
	stamps      *stamps
	unsubscribe func()

	// The rest belongs inside the bubble.
	stirred      chan struct{}
	schedule     *schedule
	step         int
	paused       atomic.Bool
	delayed      atomic.Int32
	lastActivity atomic.Int64

	mu      sync.Mutex
	streams []*stream
	turns   []*turn
	pace    pace
}

func newVirtual(launcher *Launcher, setting subject.Setting) *virtual {
	v := &virtual{bubble: newBubble(), schedule: newSchedule(setting.Schedule), pace: pace{}, stamps: newStamps()}
	v.host = &host{Setting: setting, launcher: launcher, world: v}
	go v.run()
	_ = v.call(func() error {
		v.stirred = make(chan struct{}, 1)
		v.id.Store(currentBubble())
		bubbles.Store(v.id.Load(), v)
		return nil
	})
	v.unsubscribe = v.Cluster.Mirror.Subscribe(func(change object.Change) { v.stamps.note(change, v.lead()) })
	return v
}

// lead is how far the controller's clock is ahead of the server's. It is called from outside the bubble.
func (v *virtual) lead() time.Duration {
	return time.Until(v.began.Add(time.Duration(v.clock.Load())).Round(0))
}

// call runs f inside the bubble. It gives up on a bubble that hangs.
func (v *virtual) call(f func() error) error {
	if v.hung {
		return v.launcher.Unfit()
	}
	done := make(chan error, 1)
	v.calls <- func() {
		err := f()
		v.mark()
		done <- err
	}
	dog := watchdog{bubble: v.bubble, began: time.Now()}
	ticker := time.NewTicker(watchdogTick)
	defer ticker.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
			id, _ := v.id.Load().(string)
			if reason, stack := dog.check(id); reason != "" {
				v.hung = true
				return v.launcher.declareUnfit(reason, stack)
			}
		}
	}
}

func (v *virtual) Start(context.Context) error {
	return v.call(func() error { v.start(); return nil })
}

func (v *virtual) Stop(ctx context.Context, kill bool) error {
	return v.call(func() error {
		defer v.forgetRepeats()
		v.paused.Store(false)
		return v.stop(kill, func(l *life) error {
			return v.drive(ctx, shutdownGrace, func(survey) (time.Duration, bool) { return forever, l.ended.Load() }, nil)
		})
	})
}

func (v *virtual) Kill(string)   { v.kill() }
func (v *virtual) Pause() error  { v.paused.Store(true); return nil }
func (v *virtual) Resume() error { v.paused.Store(false); return nil }

// Settle implements [subject.Subject].
func (v *virtual) Settle(ctx context.Context, limit time.Duration) (idle bool, err error) {
	v.recordAfresh()
	if err := v.expectCRDs(ctx); err != nil {
		return false, err
	}
	var isIdle bool
	err = v.call(func() error {
		v.markBusy()
		from := time.Now()
		return v.drive(ctx, limit, func(s survey) (time.Duration, bool) {
			left, working := v.untilIdle(s)
			isIdle = !working && left <= 0
			if v.isRepeating() && !isIdle {
				left = min(left, repeatingLimit-time.Since(from))
				return left, time.Since(from) >= repeatingLimit
			}
			return left, isIdle
		}, nil)
	})
	return err == nil && isIdle, err
}

// untilIdle returns how much more silence it takes to be idle, and whether the controller is in the middle of something.
func (v *virtual) untilIdle(s survey) (left time.Duration, working bool) {
	l := v.current.Load()
	if l == nil || v.paused.Load() {
		return 0, false
	}
	if s.awaitsWatch || s.nextTurn < forever || l.reconciling.Load() > 0 || v.delayed.Load() > 0 || !l.isElected() {
		return quiet, true
	}
	needed := max(quiet, v.Options.Quiet.Duration)
	if time.Since(l.began) < startQuiet {
		needed = max(needed, startQuiet)
	}
	return needed - (time.Since(v.began) - time.Duration(v.lastActivity.Load())), false
}

// Sleep implements [subject.Subject].
func (v *virtual) Sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	return v.call(func() error {
		// Readings of Elapsed run a little ahead of the clock, and the caller goes by them.
		ahead := max(0, time.Duration(v.lastRead.Load())-time.Since(v.began))
		return v.drive(ctx, limit+ahead, func(survey) (time.Duration, bool) { return forever, false }, wake)
	})
}

func (v *virtual) Close() {
	v.unsubscribe()
	l := v.current.Load()
	if l != nil {
		l.dead.Store(true)
	}
	_ = v.call(func() error {
		if l != nil {
			v.bury(l)
		}
		// The clock stops with the bubble's root, and a goroutine that is asleep then stays for good.
		time.Sleep(lastGrace)
		return nil
	})
	if !v.hung {
		close(v.calls)
		bubbles.Delete(v.id.Load())
	}
}

func (v *virtual) markBusy() {
	v.mark()
	v.lastActivity.Store(v.clock.Load())
	select {
	case v.stirred <- struct{}{}:
	default:
	}
}
