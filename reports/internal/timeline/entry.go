package timeline

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Sort says how an entry is drawn.
type Sort string

// The sorts of entry.
const (
	Step      Sort = "step"
	Fault     Sort = "fault"
	Lifecycle Sort = "lifecycle"
	Write     Sort = "write"
	Read      Sort = "read"
	Change    Sort = "change"
	Watch     Sort = "watch"
	// Gap stands for entries that were left out.
	Gap Sort = "gap"
)

// Entry is one event, or several alike.
type Entry struct {
	Sort Sort
	// Action, Target and Outcome read as a sentence: "get", "Secret team/token", "404".
	Action, Target, Outcome string
	// Edits say what a write or an update changed, a field each. Of several alike, they are the first one's.
	Edits []string
	// Failed marks a request that got an error, or no reply.
	Failed bool
	// Detail marks what is only shown on request.
	Detail bool
	// Count events happened between At and Until.
	Count     int
	At, Until time.Duration
	// Lane is an index of Timeline.Lanes.
	Lane int
	// Differs marks a meaningful entry that the other run lacks at this step.
	Differs bool

	lane string
	// likeness is equal for entries that differ only in time, revision or a generated name.
	likeness string
	// meaningful entries are compared. The others depend on timing even between equal runs.
	meaningful bool
	// informer is the kind that a successful list or watch is for.
	informer string
	watches  bool
}

// Describe returns the entry of an event by itself.
func Describe(event trace.Event) *Entry {
	return newEntry(event, func(key object.Key) object.Key { return key })
}

// newEntry describes an event. steady gives an object's name without its random part.
func newEntry(event trace.Event, steady func(object.Key) object.Key) *Entry {
	e := &Entry{Target: event.Object.String(), Count: 1, At: event.At, Until: event.At, meaningful: true}
	if event.Object.Name != "" {
		e.lane = steady(event.Object).String()
	}
	target := steady(event.Object).String()
	switch event.Type {
	case trace.Step:
		e.Sort, e.Action, e.Target, target = Step, event.Text, "", ""
	case trace.Fault:
		e.Sort, e.Action, e.Target, target = Fault, event.Text, "", ""
	case trace.Request:
		e.describeRequest(event)
		if event.External != "" {
			target = e.Target
		}
		target += "/" + event.Subresource
	case trace.OthersRequest:
		e.describeRequest(event)
		// Kubernetes' own writes are many, and their number and order vary.
		e.Action, e.meaningful, e.Detail = string(event.Actor)+": "+e.Action, false, event.Actor.IsBuiltIn()
	case trace.Connection:
		e.Sort, e.Action, e.Target, e.Outcome, e.Failed, e.meaningful = Read, "connect to", event.Text, "refused", true, false
	case trace.Change:
		e.Sort, e.Outcome, e.Edits = Change, event.Text, describeEdits(event)
		if event.Verb != "updated" || event.Text == "" {
			e.Action = event.Verb
		}
		// The write or step behind a plain update has its own entry.
		e.Detail = event.Verb == "updated" && event.Text == ""
		if event.Actor == trace.ByManager || event.Actor == trace.ByNode {
			// Of all that Kubernetes does, a Pod's coming and going tells the most.
			e.meaningful, e.Detail = false, !event.Object.IsCore("Pod") || event.Verb == "updated"
		}
	case trace.Watch:
		e.Sort, e.Action, e.Detail = Watch, "was sent "+event.Verb, true
	default:
		e.Sort, e.Action, e.Target, target = Lifecycle, event.Text, "", ""
	}
	if event.Object.IsBookkeeping() && (e.Sort == Read || e.Sort == Write || e.Sort == Change) {
		e.Detail = true
	}
	e.meaningful = e.meaningful && !e.Detail
	e.likeness = fmt.Sprintf("%s %q %q %q", e.Sort, e.Action, target, e.Outcome)
	return e
}

func (e *Entry) describeRequest(event trace.Event) {
	e.Sort, e.Action = Read, event.Verb
	if event.IsWrite() || event.IsOthersWrite() {
		e.Sort = Write
	}
	if event.Subresource != "" {
		e.Action += " " + event.Subresource + " of"
	}
	if event.Object.Name == "" && event.Object.Namespace != "" {
		e.Target = event.Object.Kind + " in " + event.Object.Namespace
	}
	if event.External != "" {
		e.Target, e.lane = event.External+" "+event.Text, event.External+" (external)"
	}
	discovery := e.Target == ""
	e.Target = cmp.Or(e.Target, event.Text, "API discovery")

	e.Failed = !event.Succeeded()
	switch {
	case event.Code == 0:
		e.Outcome = "no reply"
	case e.Failed:
		e.Outcome = strconv.Itoa(event.Code)
	}
	if event.Subresource == "exec" {
		e.Outcome = strings.TrimSpace(event.Text + " " + e.Outcome)
	}
	if event.Origin != "" {
		e.Outcome = strings.TrimSpace(e.Outcome + " from the cache, in a " + event.Origin)
	}
	e.Detail = discovery && !e.Failed
	lostRace := event.Code == 409 && (event.Verb == "update" || event.Verb == "patch")
	e.meaningful = e.Sort == Write && !lostRace
	if !e.Failed && event.Origin == "" && (event.Verb == "list" || event.Verb == "watch") {
		e.informer, e.watches = event.Object.Kind, event.Verb == "watch"
	}
}
