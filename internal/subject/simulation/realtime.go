package simulation

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/tap"
)

const (
	tick = 10 * time.Millisecond
	// startLimit is how long a manager may take to start its controllers. That time is not its deadline's.
	startLimit = 30 * time.Second
)

// realTime is a controller on the real clock, which may use sockets.
type realTime struct {
	*host
	began     time.Time
	busyMarks atomic.Int64
}

func newRealTime(launcher *Launcher, setting subject.Setting) (_ *realTime, err error) {
	r := &realTime{began: time.Now()}
	r.host = &host{Setting: setting, launcher: launcher, world: r}
	if setting.WebhookPort == 0 {
		return r, nil
	}
	if r.certDir, err = proc.TempDir("webhook"); err != nil {
		return nil, err
	}
	return r, errors.Join(
		os.WriteFile(filepath.Join(r.certDir, "tls.crt"), setting.WebhookKeys.Certificate, 0o600),
		os.WriteFile(filepath.Join(r.certDir, "tls.key"), setting.WebhookKeys.Key, 0o600))
}

func (r *realTime) send(_ *life, request *http.Request) (*http.Response, error) {
	ctx := tap.WithCaller(request.Context(), tap.Caller{Name: reconcileIn(request.Context())})
	return r.Tap.RoundTripper(clientName).RoundTrip(request.WithContext(ctx))
}

func (*realTime) admit(*life, string, string) {}
func (*realTime) outside(f func())            { f() }
func (*realTime) mark()                       {}
func (r *realTime) markBusy()                 { r.busyMarks.Add(1) }

func (r *realTime) Elapsed() time.Duration { return time.Since(r.began) }

func (r *realTime) Start(context.Context) error {
	r.start()
	return nil
}

// Stop waits for a killed manager too, because the next one needs its ports.
func (r *realTime) Stop(_ context.Context, kill bool) error {
	l := r.current.Load()
	defer awaitEnd(l)
	return r.stop(kill, func(l *life) error { awaitEnd(l); return nil })
}

func awaitEnd(l *life) {
	for ticks := shutdownGrace / tick; l != nil && ticks > 0 && !l.ended.Load(); ticks-- {
		time.Sleep(tick)
	}
}

func (r *realTime) Kill(string) {
	if l := r.kill(); l != nil {
		l.cancel()
	}
}

func (*realTime) Pause() error  { return errors.New("a manager cannot be paused in real time") }
func (*realTime) Resume() error { return nil }

// Settle counts silence in ticks, so that a process that was starved does not mistake that for idleness.
func (r *realTime) Settle(ctx context.Context, limit time.Duration) (bool, error) {
	r.recordAfresh()
	if err := r.Sleep(ctx, startLimit, r.hasStarted); err != nil {
		return false, err
	}
	if l := r.current.Load(); l != nil && l.isElected() && !r.hasStarted() {
		return false, fmt.Errorf("%w %d; register them in Setup", subject.ErrNoWebhookServer, r.WebhookPort)
	}
	var silence time.Duration
	busyMarks, since := r.busyMarks.Load(), time.Now()
	return r.Wait(ctx, tick, limit, r.tend, func(othersBusy bool) bool {
		l, status := r.current.Load(), r.Tap.Status()
		if l == nil {
			return true
		}
		working := l.reconciling.Load() > 0 || l.handling.Load() > 0 || !l.isElected()
		if othersBusy || working || status.Busy || status.LastActivity.After(since) || busyMarks != r.busyMarks.Load() {
			silence, busyMarks, since = 0, r.busyMarks.Load(), time.Now()
		}
		silence += tick
		return silence > max(quiet, r.Options.Quiet.Duration)+2*min(status.Latency, time.Second)
	})
}

func (r *realTime) hasStarted() bool {
	l := r.current.Load()
	if l == nil || !l.isElected() {
		return l == nil || r.Faults.Active()
	}
	// The manager has started its webhook server by now, if it has one, but that may not listen yet.
	if r.WebhookPort == 0 || l.serving.Load() {
		return true
	}
	l.serving.Store(l.webhooks.StartedChecker()(nil) == nil)
	return l.serving.Load()
}

// Sleep implements [subject.Subject].
func (r *realTime) Sleep(ctx context.Context, limit time.Duration, wake func() bool) error {
	return r.WaitFor(ctx, tick, limit, r.tend, wake)
}

// tend starts again a manager that a fault has killed, once it has let go of its ports.
func (r *realTime) tend(context.Context) error {
	if l := r.current.Load(); l != nil && l.dead.Load() {
		l.cancel()
		awaitEnd(l)
	}
	_, err := r.supervise()
	return err
}

func (r *realTime) Close() {
	_ = r.Stop(context.Background(), true)
	if r.certDir != "" {
		_ = os.RemoveAll(r.certDir) // What cannot go now goes with the temporary root.
	}
}
