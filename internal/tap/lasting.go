package tap

import (
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// lasting is a fault that is in force until healed. It implements [chaos.Wire].
type lasting struct {
	*inject.Armed
	tap *Tap

	// The rest is guarded by tap.mu.
	holdsEvents, refusesConnections, refusesWebhookCalls bool
	// revision is the moment that a stale view shows, or 0.
	revision uint64
}

// faultChanged runs inside Arm and Heal.
func (t *Tap) faultChanged(armed *inject.Armed, healed bool) {
	definition, fault := armed.Fault.Type.Definition(), &lasting{Armed: armed, tap: t}
	switch {
	case definition.Arm == nil:
	case !healed:
		t.locked(func() { t.lasting = append(t.lasting, fault) })
		definition.Arm(fault)
	default:
		if definition.Heal != nil {
			definition.Heal(fault)
		}
		t.locked(func() {
			t.lasting = slices.DeleteFunc(t.lasting, func(l *lasting) bool { return l.Armed == armed })
			for _, w := range t.watchesUnder(armed) {
				w.release()
			}
		})
	}
}

func (t *Tap) locked(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (l *lasting) HoldEvents() { l.tap.locked(func() { l.holdsEvents = true }) }

func (l *lasting) FreezeView() {
	// Kinds share one sequence of revisions, and every cluster has this one.
	revision := l.tap.upstream.revision(l.tap.life, "/api/v1/namespaces")
	l.tap.locked(func() { l.revision = revision })
}

func (l *lasting) RefuseConnections() {
	t, external := l.tap, l.Fault.Match.External
	t.mu.Lock()
	defer t.mu.Unlock()
	l.refusesConnections = true
	for _, server := range t.servers {
		if server.external == external {
			server.open.dropAll()
		}
	}
	if external != "" {
		return
	}
	for _, w := range t.openWatches() {
		l.Affected(object.Key{})
		w.finish(nil, io.ErrUnexpectedEOF)
		t.await(w.request, l.Armed)
	}
}

func (l *lasting) RefuseWebhookCalls() {
	l.tap.locked(func() {
		l.refusesWebhookCalls = true
		for _, gate := range l.tap.gates {
			gate.open.dropAll()
		}
	})
}

func (l *lasting) CloseWatches() {
	l.tap.locked(func() {
		for _, w := range l.tap.watchesUnder(l.Armed) {
			l.Affected(w.Object)
			w.timeOut()
			l.tap.await(w.request, nil)
		}
	})
}

// ExpireWatches forgets the past of the fault's kinds: no watch goes on or resumes from before now.
func (l *lasting) ExpireWatches() {
	t := l.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	expire := func(kind schema.GroupKind, revision uint64) { t.expired[kind] = max(t.expired[kind], revision) }
	for kind, changes := range t.history {
		if last := changes[len(changes)-1]; l.Covers(last.Key()) {
			expire(kind, last.Revision)
		}
	}
	for _, w := range t.watchesUnder(l.Armed) {
		if len(w.dues) > 0 {
			expire(w.Object.GroupKind(), w.dues[len(w.dues)-1].revision)
		}
		l.Affected(w.Object)
		w.expire()
		t.await(w.request, nil)
	}
}

func (t *Tap) watchesUnder(fault *inject.Armed) []*watch {
	return slices.DeleteFunc(t.openWatches(), func(w *watch) bool { return !fault.Covers(w.Object) })
}

func (t *Tap) findLasting(wanted func(*lasting) bool) *lasting {
	if i := slices.IndexFunc(t.lasting, wanted); i >= 0 {
		return t.lasting[i]
	}
	return nil
}

// outage returns the outage that stops this exchange, or nil.
func (e *exchange) outage() *inject.Armed {
	e.tap.mu.Lock()
	defer e.tap.mu.Unlock()
	outage := e.tap.findLasting(func(l *lasting) bool { return l.refusesConnections && l.Fault.Match.External == e.External })
	if outage == nil {
		return nil
	}
	outage.Affected(object.Key{})
	return outage.Armed
}
