package tap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconverge/reconverge/internal/model/object"
)

// maxHistory is how many changes of each kind are kept for a watch that resumes from before them.
const maxHistory = 256

// due is an event that a client has yet to get.
type due struct {
	revision uint64
	since    time.Time
	routine  bool
}

// Changed tells the tap of a change, before or after its own watches see it, so
// that it is busy until each watch that selects the object has delivered it.
func (t *Tap) Changed(change object.Change) {
	key := change.Key()
	fields := fieldsOf(change)
	t.mu.Lock()
	defer t.mu.Unlock()
	history := append(t.history[key.GroupKind()], change)
	t.history[key.GroupKind()] = history[max(0, len(history)-maxHistory):]
	if isLease(key) {
		t.noteLeaseChange(change)
	}
	if key.IsBookkeeping() {
		return
	}
	repeated, beating := t.routine.countEdits(key, fields), t.routine.beating[key]
	if beating && !repeated {
		t.activity.last = time.Now() // The write and its event passed for routine, and were not.
	}
	for _, w := range t.watches {
		if w.selects(change) {
			w.expect(change.Revision, beating && repeated)
		}
	}
}

// expect notes a due event. Of two opinions on whether it is routine, the careful one wins.
func (w *watch) expect(revision uint64, routine bool) {
	if revision <= w.flushed || w.Object.IsBookkeeping() {
		return
	}
	if i, found := w.findDue(revision); found {
		w.dues[i].routine = w.dues[i].routine && routine
	} else {
		w.dues = slices.Insert(w.dues, i, due{revision, time.Now(), routine})
	}
}

// settle notes that the client has all up to the revision, and reports whether that event was routine.
func (w *watch) settle(revision uint64) (routine bool) {
	i, found := w.findDue(revision)
	if found {
		routine = w.dues[i].routine
		i++
	}
	w.dues, w.flushed = w.dues[i:], max(w.flushed, revision)
	return routine
}

func (w *watch) findDue(revision uint64) (int, bool) {
	return slices.BinarySearchFunc(w.dues, revision, func(d due, revision uint64) int { return cmp.Compare(d.revision, revision) })
}

// isBehind reports whether something is on its way to the client. Routine counts only if it is asked exactly.
func (w *watch) isBehind(now time.Time, exactly bool) bool {
	if w.Object.IsBookkeeping() {
		return false
	}
	if w.unflushedInitial > 0 || w.listing {
		return now.Sub(w.opened) < reopenPatience
	}
	// An event that a fault is to hold has to get here first.
	if exactly && w.awaitsServer() && now.Sub(w.dues[len(w.dues)-1].since) < deliveryPatience {
		return true
	}
	for _, d := range w.dues {
		if w.isHeld(d.revision) {
			return false
		}
		if (exactly || !d.routine) && (now.Sub(d.since) < deliveryPatience || now.Sub(w.released) < deliveryPatience) {
			return true
		}
	}
	return false
}

// selection is the objects that a watch is about.
type selection struct {
	key    object.Key
	labels labels.Selector
	fields fields.Selector
}

func selectionOf(s scope) selection {
	byLabels, labelsErr := labels.Parse(s.labels)
	byFields, fieldsErr := fields.ParseSelector(s.fields)
	if labelsErr != nil || fieldsErr != nil {
		return selection{}
	}
	return selection{s.collection, byLabels, byFields}
}

func (s selection) selects(change object.Change) bool {
	key := change.Key()
	return key.GroupKind() == s.key.GroupKind() &&
		(s.key.Namespace == "" || s.key.Namespace == key.Namespace) &&
		(s.key.Name == "" || s.key.Name == key.Name) &&
		(s.matches(change.Old) || s.matches(change.New))
}

func (s selection) matches(obj *unstructured.Unstructured) bool {
	if obj == nil || !s.labels.Matches(labels.Set(obj.GetLabels())) {
		return false
	}
	values := fields.Set{}
	for _, requirement := range s.fields.Requirements() {
		if value, found, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(requirement.Field, ".")...); found {
			values[requirement.Field] = fmt.Sprint(value)
		}
	}
	return s.fields.Matches(values)
}
