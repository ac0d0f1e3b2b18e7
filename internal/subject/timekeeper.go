package subject

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/tap"
)

// Stride is the length of a jump, as a share of the time since something new happened. A timer is late by no more than that.
type Stride float64

// The strides. No jump stops short of the next timer that the kernel shows.
const (
	// Exact keeps the pace of whatever repeats.
	Exact Stride = 0
	// Even is the usual one.
	Even Stride = 1. / 4
	// Long lets each chain of timers run, and none on time.
	Long Stride = 1
	// Leap goes to the end of a wait at once.
	Leap Stride = math.MaxInt32
)

// Every timeout of a virtual clock. Those in real time only bound what has gone wrong.
const (
	shortestJump = 20 * time.Millisecond
	// harmlessJump times out no request. Before a longer one, a timer within nearTimer gets a short jump of its own, a run-up.
	harmlessJump, nearTimer = time.Second, shortestJump / 2
	// mostRunUps is how many may follow each other, since a fast ticker is always near.
	mostRunUps = 3
	// writeTime is what a write takes, so that a loop of writes never reads one time twice.
	writeTime = 2 * time.Millisecond
	// freshStarts is how often after a step the jumps begin short again.
	freshStarts = 200
	// spin is how many requests that repeat themselves, with never a pause, make a controller one that never rests.
	spin = 60

	// firstPoll and lastPoll bound the real time between two looks at processes that are busy.
	firstPoll, lastPoll = 500 * time.Microsecond, 8 * time.Millisecond
	// stallLimit is how long the clock stands for something that may itself be waiting for a timer. Then it follows real time.
	stallLimit = time.Second
	// standbyLimit is how long a standby is kept from a jump. A busy machine may take seconds over the renewal that it must see first.
	standbyLimit = 15 * time.Second
	// spinLimit is how long requests that do not repeat themselves may go on with never a pause.
	spinLimit = 10 * time.Second
	// restlessLimit is how long it may follow real time before the run is better off on the real clock.
	restlessLimit = 20 * time.Second
	// longestSurvey is how much of the time between two surveys counts for those. The run may have done other things.
	longestSurvey = 50 * time.Millisecond
	followPace    = 20 * time.Millisecond
)

// NeedsRealClock is the error of a run whose controller cannot be kept on a virtual clock.
type NeedsRealClock struct{ Reason string }

func (e *NeedsRealClock) Error() string { return "the virtual clock cannot be kept: " + e.Reason }

// Timekeeper advances a run's virtual clock whenever all is still. A nil one stands for the real clock.
type Timekeeper struct {
	clock    clock.Clock
	recorder *trace.Recorder
	// Close returns the clock's dials to real time.
	Close func()

	// standbys, if set, gives the replicas that would take a Lease which a jump has left unrenewed.
	standbys func() []*proc.Process
	// isSandboxed says that a socket's peer tells nothing, and awaitsContact that a controller has yet to make a request.
	isSandboxed, awaitsContact bool
	stride                     Stride
	taps                       []*tap.Tap
	// thaws let the events of a loop go on, after a jump.
	thaws []func()

	// mu guards the rest.
	mu sync.Mutex
	stillness
	alarms []alarm
	flows  int
	runUps int
	unfit  string
	// isPaused says that a step has stopped the controller.
	isPaused bool
}

type alarm struct {
	at   time.Time
	ring chan struct{}
}

// NewTimekeeper takes over a clock.
func NewTimekeeper(virtual clock.Clock, recorder *trace.Recorder) *Timekeeper {
	k := &Timekeeper{clock: virtual, recorder: recorder, stride: Even}
	k.activeAt, k.freshAt = virtual.Now(), virtual.Now()
	ctx, stop := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { k.followRealTime(ctx) })
	k.Close = func() {
		stop()
		following.Wait()
		virtual.Close()
	}
	return k
}

// Host puts a process on the clock.
func (k *Timekeeper) Host() proc.Host {
	if k == nil {
		return nil
	}
	return k.clock.Host()
}

// NewTap starts a tap that is on the clock, and whose traffic the clock waits for.
func (k *Timekeeper) NewTap(options tap.Options) (*tap.Tap, error) {
	if k == nil {
		return tap.New(options)
	}
	options.Clock = k
	t, err := tap.New(options)
	if err == nil {
		k.taps = append(k.taps, t)
	}
	return t, err
}

// Now reads the clock.
func (k *Timekeeper) Now() time.Time {
	if k == nil {
		return time.Now()
	}
	return k.clock.Now()
}

// After implements [tap.Clock].
func (k *Timekeeper) After(span time.Duration) <-chan struct{} {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.alarms = append(k.alarms, alarm{k.Now().Add(span), make(chan struct{})})
	return k.alarms[len(k.alarms)-1].ring
}

// Wrote implements [tap.Clock].
func (k *Timekeeper) Wrote() { k.clock.Advance(writeTime) }

// Use sets the stride until restore.
func (k *Timekeeper) Use(stride Stride) (restore func()) {
	if k == nil {
		return func() {}
	}
	before := k.stride
	k.stride = stride
	return func() { k.stride = before }
}

// Flow has the clock follow real time until stop, for the sake of a person or a command.
func (k *Timekeeper) Flow() (stop func()) {
	k.update(func() { k.flows++ })
	return func() { k.update(func() { k.flows, k.stillAt = k.flows-1, time.Now() }) }
}

// Spins reports whether requests go on and on, although the clock stands still.
func (k *Timekeeper) Spins() (spins bool) {
	k.update(func() { spins = k.hasSpun })
	return spins
}

// ResetPollDetection says that a step is taken.
func (k *Timekeeper) ResetPollDetection() {
	k.update(func() { k.fresh, k.freshAt, k.workedAt = 0, k.Now(), k.Now() })
}

// Postpone says that nobody is idle yet, since work is due that waits for a timer.
func (k *Timekeeper) Postpone() { k.update(func() { k.activeAt = k.Now() }) }

// giveUp ends the run with [NeedsRealClock].
func (k *Timekeeper) giveUp(reason string) { k.update(func() { k.unfit = reason }) }

func (k *Timekeeper) update(change func()) {
	if k != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		change()
	}
}

// pass lets time pass, up to limit: on the real clock a tick. The virtual one jumps if the last survey allows it.
func (k *Timekeeper) pass(ctx context.Context, tick, limit time.Duration) error {
	if k == nil {
		return proc.Sleep(ctx, min(tick, limit))
	}
	var late []*proc.Process
	if k.standbys != nil {
		late = k.standbys()
	}
	k.mu.Lock()
	pause, jumps, spins := min(max(time.Since(k.stillAt)/4, firstPoll), lastPoll), k.isStill && k.flows == 0, k.isSpinning && k.flows == 0
	switch {
	case k.flows > 0:
		pause = tick
	case jumps:
		k.jump(limit, late)
		pause = 0
	}
	k.mu.Unlock()
	switch {
	case jumps:
		k.thaw()
	case spins && k.thaws == nil:
		// A jump in the middle of a request would time it out. Without its events a loop stands still.
		for _, t := range k.taps {
			k.thaws = append(k.thaws, t.Freeze())
		}
	}
	if pause == 0 {
		return context.Cause(ctx)
	}
	return proc.Sleep(ctx, pause)
}

func (k *Timekeeper) thaw() {
	if k != nil {
		for _, thaw := range k.thaws {
			thaw()
		}
		k.thaws = nil
	}
}

func (k *Timekeeper) jump(limit time.Duration, late []*proc.Process) {
	span := min(k.nextJump(), limit)
	// The clock crawls on, so a timer that is near may fire before the jump, which would time out the request that it makes.
	if isNear := k.nextTimer-k.Now().Sub(k.lookedAt) < nearTimer; isNear && span > harmlessJump && k.runUps < mostRunUps {
		span, k.runUps = shortestJump, k.runUps+1
	} else {
		k.runUps = 0
	}
	k.clock.Jump(span, late...)
	k.moved()
	k.recorder.Jumped(span)
}

func (k *Timekeeper) nextJump() time.Duration {
	now, stride := k.Now(), k.stride
	if k.hasSpun {
		// Each look at a loop costs real time.
		stride = max(stride, 4*Long)
	}
	// Runtimes round their waits down to milliseconds.
	span := max(shortestJump, min(k.nextTimer, math.MaxInt64/2)+time.Millisecond,
		time.Duration(min(float64(now.Sub(k.freshAt)+time.Millisecond)*float64(stride), math.MaxInt64/2)))
	for _, a := range k.alarms {
		span = min(span, a.at.Sub(now))
	}
	return max(span, 0)
}

// moved rings the alarms that are due.
func (k *Timekeeper) moved() {
	k.isStill = false
	k.alarms = slices.DeleteFunc(k.alarms, func(a alarm) bool {
		isDue := !a.at.After(k.Now())
		if isDue {
			close(a.ring)
		}
		return isDue
	})
}

// followRealTime runs beside the run, which may be stuck in a write whose webhook sleeps.
func (k *Timekeeper) followRealTime(ctx context.Context) {
	for last := time.Now(); proc.Sleep(ctx, followPace) == nil; last = time.Now() {
		k.update(func() {
			if stalled := time.Since(k.stillAt); k.flows > 0 || !k.surveyedAt.IsZero() && stalled > stallLimit {
				k.clock.Advance(time.Since(last))
				k.moved()
				if k.flows > 0 || stalled > standbyLimit {
					k.clock.CatchUp()
				}
				k.clock.Look()
			}
		})
	}
}
