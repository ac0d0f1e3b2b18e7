package tap

import (
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// lasting is a fault that is in force until healed.
type lasting struct {
	*inject.Armed
	// revision is the moment that a stale view shows.
	revision uint64
}

// faultChanged runs inside Arm and Heal.
func (t *Tap) faultChanged(armed *inject.Armed, healed bool) {
	if armed.Fault.Type.OnRequest() {
		return
	}
	fault := &lasting{Armed: armed}
	if armed.Fault.Type == chaos.StaleView && !healed {
		// Kinds share one sequence of revisions, and every cluster has this one.
		fault.revision = t.upstream.revision(t.life, "/api/v1/namespaces")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if healed {
		t.heal(armed)
	} else {
		t.arm(fault)
	}
}

func (t *Tap) arm(fault *lasting) {
	switch fault.Fault.Type {
	case chaos.CloseWatch:
		for _, w := range t.watchesUnder(fault.Armed) {
			fault.Affected(w.Object)
			w.timeOut()
			t.await(w.request, nil)
		}
		return
	case chaos.Outage:
		t.beginOutage(fault.Armed)
	case chaos.WebhookDown:
		for _, gate := range t.gates {
			gate.open.dropAll()
		}
	}
	t.lasting = append(t.lasting, fault)
}

func (t *Tap) beginOutage(fault *inject.Armed) {
	external := fault.Fault.Match.External
	for _, server := range t.servers {
		if server.external == external {
			server.open.dropAll()
		}
	}
	if external != "" {
		return
	}
	for _, w := range t.openWatches() {
		fault.Affected(object.Key{})
		w.finish(nil, io.ErrUnexpectedEOF)
		t.await(w.request, fault)
	}
}

func (t *Tap) heal(fault *inject.Armed) {
	t.lasting = slices.DeleteFunc(t.lasting, func(l *lasting) bool { return l.Armed == fault })
	if fault.Fault.Type == chaos.Relist {
		t.compact(fault)
	}
	for _, w := range t.watchesUnder(fault) {
		w.release()
	}
}

// compact forgets the past of the fault's kinds: no watch goes on or resumes from before now.
func (t *Tap) compact(fault *inject.Armed) {
	expire := func(kind schema.GroupKind, revision uint64) { t.expired[kind] = max(t.expired[kind], revision) }
	for kind, changes := range t.history {
		if last := changes[len(changes)-1]; fault.Covers(last.Key()) {
			expire(kind, last.Revision)
		}
	}
	for _, w := range t.watchesUnder(fault) {
		if len(w.dues) > 0 {
			expire(w.Object.GroupKind(), w.dues[len(w.dues)-1].revision)
		}
		fault.Affected(w.Object)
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
	outage := e.tap.findLasting(func(l *lasting) bool { return l.Fault.Type == chaos.Outage && l.Fault.Match.External == e.External })
	if outage == nil {
		return nil
	}
	outage.Affected(object.Key{})
	return outage.Armed
}
