package plan

import (
	"fmt"
	"slices"
	"sort"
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

// directlyAfter gives, by the index of a write, the number of the write before it, if a new process would find the same state after the one as before the other.
func directlyAfter(events []trace.Event, idle map[int]string) map[int]int {
	// Changes are recorded with a lag, so their revisions tell when they were made.
	var byOthers []uint64
	for _, e := range events {
		if e.Type == trace.Change && e.Actor != trace.ByController {
			byOthers = append(byOthers, e.Revision)
		}
	}
	slices.Sort(byOthers)
	othersUpTo := func(revision uint64) int {
		return sort.Search(len(byOthers), func(i int) bool { return byOthers[i] > revision })
	}
	follows, last := map[int]int{}, 0
	for i, e := range events {
		switch _, isIdle := idle[i]; {
		case isIdle:
		case e.External != "" || e.Subresource == "exec" || e.Type == trace.Connection || e.Type == trace.Step || e.Type == trace.Jump || e.Type == trace.Lifecycle && e.Verb != trace.Reconcile:
			last = 0
		case e.IsWrite() && e.Succeeded():
			if last > 0 && othersUpTo(events[last-1].Revision) == othersUpTo(e.Revision) {
				follows[i] = last
			}
			last = i + 1
		}
	}
	return follows
}

// idleWrites finds by their index the updates and patches that changed nothing. Each has the kind that the step changes next, if any.
func idleWrites(events []trace.Event) map[int]string {
	type inStep struct {
		step   int
		object object.Key
	}
	unclaimed, goes := map[uint64]bool{}, map[inStep]bool{}
	for _, e := range events {
		if e.Type == trace.Change {
			unclaimed[e.Revision] = e.Actor == trace.ByController
			// The update that removes its last finalizer answers with an old revision.
			goes[inStep{e.Step, e.Object}] = goes[inStep{e.Step, e.Object}] || e.Verb == "deleted"
		}
	}
	idle := map[int]string{}
	var waiting []int
	for i, e := range events {
		if !e.IsWrite() || !e.Succeeded() {
			continue
		}
		// CRDs have no changes in a trace.
		mayBeIdle := (e.Verb == "update" || e.Verb == "patch") && e.Revision != 0 && !e.Object.IsCRD() && !goes[inStep{e.Step, e.Object}]
		if mayBeIdle && !unclaimed[e.Revision] {
			idle[i], waiting = "", append(waiting, i)
			continue
		}
		for _, before := range waiting {
			if events[before].Step == e.Step {
				idle[before] = e.Object.Kind + e.External
			}
		}
		unclaimed[e.Revision], waiting = false, nil
	}
	return idle
}
