package subject

import (
	"context"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/tap"
)

// stillness is what a timekeeper's surveys have shown.
type stillness struct {
	// isStill says that every thread is blocked, and that nothing is in flight or on its way to a socket.
	isStill bool
	// nextTimer is how long it was until a wait ends, at lookedAt or a little later.
	nextTimer time.Duration
	lookedAt  time.Time
	// isSpinning says that requests go on and on while the clock stands, and hasSpun that all has not been still since they did.
	isSpinning, hasSpun bool
	// activeAt is when something last kept the run from being idle, and freshAt when the jumps last began short, for the fresh-th time.
	activeAt, freshAt time.Time
	fresh             int
	lastActivity      time.Time
	// workedAt is when there was last a step or a request, even one of routine, and work counts those requests.
	workedAt time.Time
	work     int
	// requests counts all so far. The others are its value when the clock last could jump, and when one was new.
	requests, requestsWhenStill, requestsWhenNew int
	// stillAt is the real time at which the clock last could jump, and heldUntil the one before which it may not.
	stillAt, heldUntil time.Time
	// restless is the real time that surveys have spent since then. The last was at surveyedAt.
	restless   time.Duration
	surveyedAt time.Time
}

func (s *stillness) rested() {
	s.stillAt, s.restless, s.requestsWhenStill, s.isSpinning = time.Now(), 0, s.requests, false
}

// serverLag gives, by group, the real time that the API server needs to act on a change. It shows no sign of being at that.
var serverLag = map[string]time.Duration{
	"apiextensions.k8s.io":         250 * time.Millisecond,
	"apiregistration.k8s.io":       250 * time.Millisecond,
	"admissionregistration.k8s.io": 50 * time.Millisecond,
	"rbac.authorization.k8s.io":    20 * time.Millisecond,
}

// Changed tells the timekeeper of a change in the cluster.
func (k *Timekeeper) Changed(change object.Change) {
	if lag := serverLag[change.Key().Group]; lag > 0 {
		k.update(func() { k.heldUntil = later(k.heldUntil, time.Now().Add(lag)) })
	}
}

// wire sums up the taps.
func (k *Timekeeper) wire() (all tap.Wire) {
	for _, t := range k.taps {
		w := t.Wire()
		all.InFlight, all.Waits = all.InFlight || w.InFlight, all.Waits || w.Waits
		all.Requests, all.Work, all.Delivered = all.Requests+w.Requests, all.Work+w.Work, all.Delivered+w.Delivered
		all.Ports, all.Ends = append(all.Ports, w.Ports...), append(all.Ends, w.Ends...)
		all.LastActivity = later(all.LastActivity, w.LastActivity)
	}
	return all
}

// survey gives the actors their turn, and reports whether anyone is busy: on the real clock an actor, and on a virtual one anything.
func (k *Timekeeper) survey(ctx context.Context, work Actor) (busy bool, err error) {
	if k == nil {
		return work(ctx)
	}
	before := k.wire()
	if busy, err = work(ctx); err != nil {
		return false, err
	}
	var sight clock.Sight
	wire, lookedAt := k.wire(), k.Now()
	if !busy && !before.InFlight && !wire.InFlight {
		sight, wire = k.clock.Look(), k.wire()
	}
	isStill := sight.Blocked && !wire.InFlight && wire.Requests == before.Requests && wire.Delivered == before.Delivered
	isStill, stranger := k.pairUp(isStill, sight.Sockets, wire)

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.surveyedAt.IsZero() {
		k.rested()
	}
	k.restless, k.surveyedAt = k.restless+min(time.Since(k.surveyedAt), longestSurvey), time.Now()
	k.noteActivity(wire, busy)
	k.nextTimer, k.lookedAt = sight.NextTimer, lookedAt
	k.isStill = isStill && time.Now().After(k.heldUntil) && !k.clock.CatchUp()
	if k.isStill {
		k.rested()
		k.hasSpun = k.thaws != nil
	}
	k.noteSpin()
	return !k.isStill && k.flows == 0 || busy, k.whyUnfit(sight, stranger)
}

func (k *Timekeeper) noteActivity(wire tap.Wire, actorIsBusy bool) {
	isNew := actorIsBusy || wire.LastActivity.After(k.lastActivity)
	if k.lastActivity, k.requests = wire.LastActivity, wire.Requests; isNew || wire.Waits {
		k.activeAt = k.Now()
	}
	if wire.Work != k.work {
		k.work, k.workedAt = wire.Work, k.Now()
	}
	if isNew {
		k.requestsWhenNew = k.requests
	}
	// One burst of work counts once.
	if isNew && k.fresh < freshStarts && k.Now().Sub(k.freshAt) >= shortestJump {
		k.fresh, k.freshAt = k.fresh+1, k.Now()
	}
}

func (k *Timekeeper) noteSpin() {
	repeats := k.requests-k.requestsWhenNew >= spin
	k.isSpinning = k.requests-k.requestsWhenStill >= spin && (repeats || k.hasSpun || k.restless > spinLimit)
	k.hasSpun = k.hasSpun || k.isSpinning
}

func (k *Timekeeper) whyUnfit(sight clock.Sight, stranger string) error {
	switch {
	case k.unfit != "":
	case sight.Unfit != nil:
		k.unfit = sight.Unfit.Error()
	// What comes before the first request may be a build.
	case k.awaitsContact || k.flows > 0:
		k.restless = 0
		return nil
	case sight.Stopped && !k.isPaused:
		k.unfit = "a debugger has stopped the controller"
	case stranger != "":
		k.unfit = callsStranger(stranger)
	case k.restless > restlessLimit:
		k.unfit = "the controller is never at rest, or is no descendant of COMMAND"
	default:
		return nil
	}
	return &NeedsRealClock{k.unfit}
}

func callsStranger(address string) string {
	return "the controller calls " + address + ", which is none of the scenario's externals and so keeps real time"
}

// pairUp reports whether each connection's one end has got all that its other has sent, and names a peer that is not on the clock.
func (k *Timekeeper) pairUp(isStill bool, sockets []clock.Socket, wire tap.Wire) (paired bool, stranger string) {
	ends, ports := map[tap.End]int{}, wire.Ports
	for _, end := range wire.Ends {
		ends[end]++
	}
	for _, s := range sockets {
		switch s.State {
		case clock.Listening:
			ports = append(ports, s.Local.Port())
		case clock.Connected:
			ends[tap.End{Sent: s.Sent, Received: s.Received}]++
		}
	}
	hasPartner := func(end tap.End) bool {
		other := tap.End{Sent: end.Received, Received: end.Sent}
		return ends[other] > 1 || ends[other] == 1 && other != end
	}
	paired = isStill && !slices.ContainsFunc(wire.Ends, func(end tap.End) bool { return !hasPartner(end) })
	for _, s := range sockets {
		// Whoever calls a webhook or an external system is waited for by a tap, or is the run itself.
		wasAccepted := slices.ContainsFunc(sockets, func(l clock.Socket) bool {
			return l.State == clock.Listening && l.Of == s.Of && l.Local.Port() == s.Local.Port()
		})
		switch {
		case wasAccepted, s.State == clock.Connected && hasPartner(tap.End{Sent: s.Sent, Received: s.Received}):
		case s.State == clock.Connected && !k.isSandboxed && !slices.Contains(ports, s.Peer.Port()):
			return false, s.Peer.String()
		default:
			paired = false
		}
	}
	return paired, ""
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
