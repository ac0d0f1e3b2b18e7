package tap

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/reconverge/reconverge/internal/model/object"
)

// repeatsBeforeRoutine is how often a thing counts as activity.
const repeatsBeforeRoutine = 3

// routine recognises polling and heartbeats, which would otherwise keep a controller from ever resting.
type routine struct {
	repeats  int
	lastCode map[requestShape]int
	outcomes map[outcome]int
	edits    map[edit]int
	// beating holds the objects whose latest write was routine.
	beating map[object.Key]bool
}

type requestShape struct {
	scope
	external, verb, path string
}

type outcome struct {
	requestShape
	code int
}

type edit struct {
	key   object.Key
	field string
}

func newRoutine(repeats int) routine {
	return routine{repeats, map[requestShape]int{}, map[outcome]int{}, map[edit]int{}, map[object.Key]bool{}}
}

// ResetPollDetection says that a step happened, so that nothing is routine any more. Routine is
// the 4th and later repeat of a request with the same status, and the events that
// such writes cause, unless they change fields that have not changed 3 times yet.
func (t *Tap) ResetPollDetection() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.routine = newRoutine(t.routine.repeats)
}

func shapeOfRequest(r *request) requestShape {
	return requestShape{r.scope(), r.External, r.Verb + r.Method, r.Path + r.command}
}

// expects reports whether a starting request is routine if it ends as it did last time.
func (r routine) expects(request *request) bool {
	h := shapeOfRequest(request)
	repeated := r.outcomes[outcome{h, r.lastCode[h]}] >= r.repeats
	if request.stores() {
		r.beating[request.Object] = repeated
	}
	return repeated
}

// count reports whether a finished request was routine.
func (r routine) count(request *request, code int) bool {
	h := shapeOfRequest(request)
	r.lastCode[h] = code
	r.outcomes[outcome{h, code}]++
	return r.outcomes[outcome{h, code}] > r.repeats
}

// countEdits reports whether each of some fields of an object has changed often before.
func (r routine) countEdits(key object.Key, fields []string) (repeated bool) {
	repeated = true
	for _, field := range fields {
		r.edits[edit{key, field}]++
		repeated = repeated && r.edits[edit{key, field}] > r.repeats
	}
	return repeated
}

func fieldsOf(change object.Change) []string {
	switch {
	case change.Old == nil:
		return []string{"created"}
	case change.New == nil:
		return []string{"deleted"}
	}
	return changedFields("", change.Old.Object, change.New.Object)
}

// changedFields takes a list of plain values for one field, since its order may be by chance.
func changedFields(path string, before, after any) (paths []string) {
	if path == ".metadata.managedFields" || path == ".metadata.resourceVersion" || reflect.DeepEqual(before, after) {
		return nil
	}
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
			slices.Sort(names)
			for _, name := range slices.Compact(names) {
				paths = append(paths, changedFields(path+"."+name, before[name], after[name])...)
			}
			return paths
		}
	case []any:
		if after, ok := after.([]any); ok && len(after) == len(before) && slices.ContainsFunc(before, isMap) {
			for i := range before {
				paths = append(paths, changedFields(path+"."+strconv.Itoa(i), before[i], after[i])...)
			}
			return paths
		}
	}
	return []string{path}
}

func isMap(value any) bool {
	_, is := value.(map[string]any)
	return is
}
