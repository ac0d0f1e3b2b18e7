package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// traceIndex holds what would otherwise take a pass over the trace for each of its events.
type traceIndex struct {
	// changes has, by revision, what a write led to.
	changes map[uint64]trace.Event
	// By step: the first input, whether the controller wrote, its first request on the wire, and the first that is no list.
	triggers                 map[int]trace.Input
	wrote                    map[int]bool
	firstRequest, firstOther map[int]time.Duration
}

func indexOf(seen *trace.Recording) traceIndex {
	t := traceIndex{
		changes: map[uint64]trace.Event{}, triggers: map[int]trace.Input{},
		wrote: map[int]bool{}, firstRequest: map[int]time.Duration{}, firstOther: map[int]time.Duration{},
	}
	// Backwards, so that the first of each is what remains.
	for _, input := range slices.Backward(seen.Inputs) {
		if input.Step > 0 {
			t.triggers[input.Step] = input
		}
	}
	for _, e := range slices.Backward(seen.Events) {
		t.wrote[e.Step] = t.wrote[e.Step] || e.IsWrite()
		if e.Type == trace.Change && e.Revision != 0 {
			t.changes[e.Revision] = e
		}
		if e.Type == trace.Request && e.Origin == "" {
			t.firstRequest[e.Step] = e.At
			if e.Verb != "list" {
				t.firstOther[e.Step] = e.At
			}
		}
	}
	return t
}

// circumstances tell apart equal requests that different code may have made.
func (t traceIndex) circumstances(event trace.Event, fault chaos.Fault) string {
	trigger := t.triggers[event.Step]
	if fault.Type == chaos.Lookup && !t.mayBeInHandler(event) {
		return fmt.Sprint(trigger.Action == trace.Deleted)
	}
	if fault.Type == chaos.Lookup {
		// A handler's lookup matters only where it finds something to do.
		return fmt.Sprint(trigger.Object.Kind, trigger.Action, t.wrote[event.Step])
	}
	outcome := ""
	// One and the same apply may create an object, update it, or change nothing.
	if change := t.changes[event.Revision]; event.IsWrite() && change.Step == event.Step {
		outcome = change.Verb + change.Text
	}
	return fmt.Sprint(trigger.Action, editsOnlyMetadata(trigger), outcome)
}

// editsOnlyMetadata reports a change of labels or the like. Passing those on takes less of a reconcile than a new spec does.
func editsOnlyMetadata(input trace.Input) bool {
	return len(input.Edits) > 0 && !slices.ContainsFunc(input.Edits, func(e object.Edit) bool { return !strings.HasPrefix(e.Field, "metadata.") })
}

// mayBeInHandler reports whether an event handler may have made a lookup. On the
// wire that shows only in its coming first, or after nothing but other lists.
func (t traceIndex) mayBeInHandler(lookup trace.Event) bool {
	if lookup.Origin != "" {
		return lookup.Origin == string(chaos.FromHandler)
	}
	first, found := t.firstRequest[lookup.Step]
	if lookup.Verb == "list" {
		first, found = t.firstOther[lookup.Step]
	}
	return !found || first >= lookup.At
}
