package run

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Limits on the edits that a trace shows, which a hot loop would fill it with.
const (
	maxEdits         = 16
	maxEditedChanges = 2000
)

// history holds every version of every object of a run.
type history struct {
	recorder *trace.Recorder
	clock    func() time.Duration
	// serverKeepsRealTime says that its timestamps may be ahead of clock.
	serverKeepsRealTime bool

	mu      sync.Mutex
	records []record
	latest  map[object.Key]*unstructured.Unstructured
	// unread are the versions that no masker has been taught.
	unread []*unstructured.Unstructured
	origin state.Origin
	// age is how long after the origin's beginning the clock showed 0.
	age time.Duration
}

type record struct {
	object.Change
	at time.Duration
	// edits is costly, and each look for a loop asks again.
	edits func() []object.Edit
}

func newRecord(change object.Change) record {
	return record{Change: change, edits: sync.OnceValue(func() []object.Edit { return state.Edits(change) })}
}

func newHistory(recorder *trace.Recorder, clock func() time.Duration) *history {
	return &history{
		recorder: recorder, clock: clock, latest: map[object.Key]*unstructured.Unstructured{},
		origin: state.Origin{Began: time.Now()},
	}
}

func (h *history) add(change object.Change) {
	if change.Key().IsBookkeeping() {
		return
	}
	rec := newRecord(change)
	event := trace.Event{Type: trace.Change, Object: change.Key(), Verb: "updated", Revision: change.Revision}
	switch {
	case change.Old == nil:
		event.Verb = "created"
	case change.New == nil:
		event.Verb = "deleted"
	case !change.Key().IsCRD() && h.length() < maxEditedChanges:
		event.Edits, event.MoreEdits = shownEdits(rec)
	}
	if summary := object.Summary(change.New); summary != object.Summary(change.Old) {
		event.Text = summary
	}
	h.recorder.Record(event)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.keep(rec)
	h.unread = append(h.unread, change.New)
	if change.New == nil {
		h.origin.Deleted = append(h.origin.Deleted, change.Old)
	}
	if h.origin.FirstRevision == 0 || change.Revision < h.origin.FirstRevision {
		h.origin.FirstRevision = change.Revision
	}
	h.origin.LastRevision = max(h.origin.LastRevision, change.Revision)
}

func shownEdits(rec record) (shown []object.Edit, more int) {
	all := rec.edits()
	shown = slices.Clone(all[:min(len(all), maxEdits)])
	for i, edit := range shown {
		if rec.Key().IsCore("Secret") && strings.HasPrefix(edit.Field, "data.") {
			shown[i].Old, shown[i].New = redact.Hide(edit.Old), redact.Hide(edit.New)
		}
	}
	return shown, len(all) - len(shown)
}

// inherit adds an object that an earlier run created. Its revision is apart from this run's range.
func (h *history) inherit(obj *unstructured.Unstructured) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keep(newRecord(object.Change{New: obj}))
	h.origin.OlderRevisions = append(h.origin.OlderRevisions, obj.GetResourceVersion())
}

// beginAnew forgets all but the objects that there are, as if those had just been made.
func (h *history) beginAnew(began time.Time, age time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.latest, func(_ object.Key, obj *unstructured.Unstructured) bool { return obj == nil })
	h.records, h.origin.Deleted, h.origin.Began, h.age = nil, nil, began, age
	h.unread = slices.Collect(maps.Values(h.latest))
	for _, key := range slices.SortedFunc(maps.Keys(h.latest), object.Key.Compare) {
		h.records = append(h.records, newRecord(object.Change{New: h.latest[key]}))
	}
}

func (h *history) keep(rec record) {
	rec.at = h.clock()
	h.records = append(h.records, rec)
	h.latest[rec.Key()] = rec.New
}

// find returns the current version of an object, and whether the run has ever seen one.
func (h *history) find(key object.Key) (current *unstructured.Unstructured, existed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	current, existed = h.latest[key]
	return current, existed
}

// learnInput notes what the user wrote, before the server can quote it in an error.
func (h *history) learnInput(kind string, content map[string]any) {
	obj := &unstructured.Unstructured{Object: maps.Clone(content)}
	if obj.GetKind() == "" && content != nil {
		obj.SetKind(kind)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unread = append(h.unread, obj)
	h.origin.InputTimes = append(h.origin.InputTimes, object.TimesIn(content)...)
}

func (h *history) stateOf(objects []*unstructured.Unstructured) state.State {
	return state.Of(objects, h.originNow())
}

func (h *history) originNow() state.Origin {
	h.mu.Lock()
	defer h.mu.Unlock()
	origin := h.origin
	if origin.Now = origin.Began.Add(h.age + h.clock()); h.serverKeepsRealTime && origin.Now.Before(time.Now()) {
		origin.Now = time.Now()
	}
	return origin
}

// teach gives a masker the values of all Secrets so far. Reading them is dear, so it is put off until then.
func (h *history) teach(masker *redact.Masker) {
	if masker == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	values := redact.Values{}
	for _, obj := range h.unread {
		values.Learn(obj)
	}
	h.unread = nil
	masker.Add(values)
}

func (h *history) lastChange() time.Duration {
	if all := h.since(0); len(all) > 0 {
		return all[len(all)-1].at
	}
	return 0
}

func (h *history) length() int { return len(h.since(0)) }

// since returns the records from a time on. Records are only ever appended, so the slice stays valid.
func (h *history) since(at time.Duration) []record {
	h.mu.Lock()
	defer h.mu.Unlock()
	first, _ := slices.BinarySearchFunc(h.records, at, func(r record, at time.Duration) int { return int(r.at - at) })
	return slices.Clip(h.records[first:])
}

func (h *history) changes() []object.Change {
	var changes []object.Change
	for _, r := range h.since(0) {
		changes = append(changes, r.Change)
	}
	return changes
}

func (h *history) lives(until time.Duration) []object.Change {
	var changes []object.Change
	for _, r := range h.since(0) {
		if r.at <= until && (r.Old == nil || r.New == nil) {
			changes = append(changes, r.Change)
		}
	}
	return changes
}
