package subject

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/tap"
)

// Every timeout of a process controller.
const (
	tick     = 10 * time.Millisecond
	idleTick = 25 * time.Millisecond

	// baseQuiet is the silence that counts as idle on an idle machine.
	baseQuiet = 50 * time.Millisecond
	// quietAfterWatch covers client-go's polling for a synced cache, every 100 ms and twice in a row.
	quietAfterWatch = 250 * time.Millisecond
	// quietAfterFailure covers the first rounds of a work queue's back-off.
	quietAfterFailure = 200 * time.Millisecond
	// quietBeforeWatches is how long a starting controller is given to open watches that it is expected to.
	quietBeforeWatches = 1500 * time.Millisecond
	// silentWork is how long CPU use alone, with no request, keeps a controller from being idle.
	silentWork = 2 * time.Second

	// startUpAdvances is how many short advances of a virtual clock it is given for that.
	startUpAdvances = 10

	// contactLimit is how long an idle controller may take to make its first request.
	contactLimit = 20 * time.Second
	// startLimit is how long a busy one may take: it may be compiling.
	startLimit    = 10 * time.Minute
	takeoverLimit = 30 * time.Second
	shutdownGrace = 2 * time.Second
)

// Settle implements [Subject].
func (p *process) Settle(ctx context.Context, limit time.Duration) (idle bool, err error) {
	if err := p.awaitContact(ctx); err != nil {
		return false, err
	}
	if p.Time != nil {
		idle, err = p.settleVirtually(ctx, limit)
	} else {
		idle, err = p.settleReally(ctx, limit)
	}
	if idle && len(p.running()) > 0 {
		p.start.done, p.watchedWhenIdle = true, p.Tap.Status().Watching
	}
	return idle, err
}

// settleVirtually knows: all is still, and a short advance has brought nothing new.
func (p *process) settleVirtually(ctx context.Context, limit time.Duration) (idle bool, err error) {
	k := p.Time
	// Routine keeps no controller from being idle, but what it has just begun gets its time.
	k.update(func() { k.activeAt = later(k.activeAt, k.workedAt) })
	var spins bool
	left := func() (span time.Duration) {
		quiet := max(p.Options.Quiet.Duration, p.ShortAdvance)
		if p.lacksWatches(p.Tap.Status()) {
			quiet *= startUpAdvances
		}
		k.update(func() { span, spins = quiet-k.Now().Sub(k.activeAt), k.isSpinning })
		return span
	}
	for until := p.now().Add(limit); err == nil && !idle && !spins && p.now().Before(until); {
		before := k.Now()
		// No jump may go past the moment at which it is idle, and a survey has to follow the last.
		_, err = p.Wait(ctx, tick, max(left(), time.Millisecond), p.supervise, func(busy bool) bool {
			idle = left() <= 0 && !busy
			return idle || spins || k.Now().Sub(before) > shortestJump
		})
		if err == nil && !p.contacted(p.Tap.Status()) {
			// A fault has killed it meanwhile.
			idle, err = false, p.awaitContact(ctx)
		}
	}
	if spins {
		k.update(k.rested)
	}
	return idle, err
}

func (p *process) lacksWatches(status tap.Status) bool {
	return len(p.running()) > 0 && !p.paused && !p.start.done && (len(status.Watching) == 0 || len(status.Watching) < len(p.watchedWhenIdle))
}

// settleReally guesses: there is a window in which the wire is silent and the processes
// neither use nor wait for a CPU, so it stretches with the machine's load.
func (p *process) settleReally(ctx context.Context, limit time.Duration) (bool, error) {
	window := p.newWindow()
	silentSince := window.from
	return p.Wait(ctx, tick, limit, p.supervise, func(othersBusy bool) bool {
		status := p.Tap.Status()
		if othersBusy || status.Busy && !p.paused || status.LastActivity.After(silentSince) || !p.contacted(status) {
			window, silentSince = quietWindow{}, time.Now()
			return false
		}
		if window.from.IsZero() {
			window = p.newWindow()
		}
		// Counting ticks, not time, keeps a harness that was itself starved from mistaking that for silence.
		if window.ticks++; time.Duration(window.ticks)*tick < baseQuiet || time.Since(silentSince) < p.quiet(status) {
			return false
		}
		if p.worked(window) && time.Since(silentSince) < silentWork+20*status.Latency {
			window = p.newWindow()
			return false
		}
		return true
	})
}

// Sleep implements [Subject].
func (p *process) Sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	return p.WaitFor(ctx, idleTick, limit, p.supervise, wake)
}

// quiet is the silence that counts as idle, given what happened last.
func (p *process) quiet(status tap.Status) time.Duration {
	if len(p.running()) == 0 || p.paused {
		return 0
	}
	quiet := max(baseQuiet, p.Options.Quiet.Duration)
	if status.LastActivity.Sub(status.LastFailure) < quietAfterFailure {
		quiet = max(quiet, quietAfterFailure)
	}
	if !p.start.done || status.LastActivity.Sub(status.LastWatchOpened) < quietAfterWatch {
		quiet = max(quiet, quietAfterWatch)
	}
	if p.lacksWatches(status) {
		quiet = max(quiet, quietBeforeWatches)
	}
	return quiet + 2*min(status.Latency, time.Second)
}

type quietWindow struct {
	from  time.Time
	busy  time.Duration
	ticks int
}

func (p *process) newWindow() quietWindow {
	busy, _ := p.load()
	return quietWindow{from: time.Now(), busy: busy}
}

// worked reports whether the controller wanted a CPU for more than a tenth of the window, or wants one now.
func (p *process) worked(window quietWindow) bool {
	busy, runnable := p.load()
	return runnable || busy-window.busy > time.Since(window.from)/10
}

func (p *process) load() (busy time.Duration, runnable bool) {
	for _, r := range p.running() {
		load := r.child.Load()
		busy, runnable = busy+load.Busy, runnable || load.Runnable || p.isAtBreakpoint(load)
	}
	return busy, runnable
}

// contacted reports whether a controller that was started has made a request since.
func (p *process) contacted(status tap.Status) bool {
	return len(p.running()) == 0 || p.paused || p.start.done || p.MayOnlyServe || status.Requests > p.start.requests
}

// awaitContact waits for a new controller's first request and for its webhook server. That time is not its deadline's.
func (p *process) awaitContact(ctx context.Context) error {
	ready := func() bool { return p.contacted(p.Tap.Status()) && p.servesWebhooks() }
	if p.Time != nil && !ready() {
		p.Time.awaitsContact = true
		defer func() { p.Time.awaitsContact = false }()
		if err := p.Sleep(ctx, contactLimit, ready); err != nil || ready() || p.Faults.Active() {
			return err
		}
		// It may wait for something that is not on the clock.
		defer p.Time.Flow()()
	}
	for !ready() {
		window := p.newWindow()
		if err := p.Sleep(ctx, contactLimit, ready); err != nil {
			return err
		}
		if ready() || p.worked(window) && time.Since(p.start.at) < startLimit {
			continue
		}
		switch {
		case p.Faults.Active():
			return nil
		case p.contacted(p.Tap.Status()) && p.Pod != nil && p.Pod.WebhookPort != 0:
			return fmt.Errorf("%w %d, where the install's Service leads\n%s", ErrNoWebhookServer, p.ownWebhookPort(), p.running()[0].child.Tail())
		case p.contacted(p.Tap.Status()):
			return fmt.Errorf("%w %d; pass {webhookPort} to the flag that sets it", ErrNoWebhookServer, p.ownWebhookPort())
		}
		return p.silence()
	}
	return nil
}

func (p *process) silence() error {
	output := p.running()[0].child.Tail()
	if reason := p.turnedAway(); reason != "" {
		return fmt.Errorf("%w: %s\n%s", ErrSilent, reason, output)
	}
	return fmt.Errorf("%w; does it read KUBECONFIG, or need {kubeconfig} in its arguments?\n%s", ErrSilent, output)
}

// turnedAway says why the controller has got no request through since it started, if it tried.
func (p *process) turnedAway() string {
	if p.Tap.Status().Requests > p.start.requests {
		return ""
	}
	return p.Tap.TurnedAway()
}

func (p *process) servesWebhooks() bool {
	if p.WebhookPort == 0 || p.start.done || p.start.serving || !slices.Contains(p.running(), p.replicas[0]) {
		return true
	}
	conn, err := p.dialWebhooks()
	if err == nil {
		p.start.serving = true
		_ = conn.Close()
	}
	return err == nil
}
