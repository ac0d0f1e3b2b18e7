package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// maxRepeats is how many of one step's equal requests count as distinct points.
const maxRepeats = 3

// points reads off a trace where a family of faults can strike.
func (s *Sweeper) points(base Base, family scenario.Sweep) []point {
	var points []point
	counts := map[string]int{}
	for _, event := range base.Seen.Events {
		if event.At > base.Seen.End.At || event.Step > len(base.Spec.Steps) {
			break
		}
		if event.Type != trace.Request && event.Type != trace.Watch {
			continue
		}
		match := s.matchOf(base.Seen, event)
		place := fmt.Sprint(event.Step, event.Type, match)
		counts[place]++
		if match.Nth = counts[place]; match.Nth > maxRepeats {
			continue
		} else if match.Nth == 1 {
			match.Nth = 0
		}
		for _, fault := range faultsAt(event, match, family) {
			points = append(points, point{event.Step, fault, fmt.Sprint(fault, circumstances(base.Seen, event, fault))})
		}
	}
	return points
}

func faultsAt(event trace.Event, match chaos.Match, family scenario.Sweep) []chaos.Fault {
	kind := chaos.Match{Kind: match.Kind}
	atStart, delivered := event.Step == 0, event.Type == trace.Watch
	wrote := event.IsWrite() && event.Succeeded() && !atStart
	switch {
	case family == scenario.SweepKill && wrote:
		return []chaos.Fault{{Type: chaos.KillBefore, Match: match}, {Type: chaos.KillAfter, Match: match}}
	case family == scenario.SweepError && wrote:
		return []chaos.Fault{{Type: chaos.Error, Match: match}}
	case family == scenario.SweepError && event.External != "" && !atStart:
		return []chaos.Fault{{Type: chaos.Error, Match: match}}
	case family == scenario.SweepError && event.Verb == "watch" && atStart:
		// Twice, because a client that cannot stream its list falls back to a plain one.
		kind.Verb, kind.Times = "list", 2
		return []chaos.Fault{{Type: chaos.Error, Match: kind}}
	case family == scenario.SweepError && (event.Verb == "get" || event.Verb == "list") && match.Nth == 0:
		return []chaos.Fault{{Type: chaos.Lookup, Match: match}}
	case family == scenario.SweepHold && delivered && !atStart:
		return []chaos.Fault{{Type: chaos.HoldWatch, Match: kind}}
	case family == scenario.SweepRelist && delivered && !atStart:
		return []chaos.Fault{{Type: chaos.Relist, Match: kind}}
	}
	return nil
}

func (s *Sweeper) matchOf(seen *judge.Observation, event trace.Event) chaos.Match {
	if event.External != "" {
		return chaos.Match{External: event.External, Method: event.Verb, Path: randomSegment.ReplaceAllString(event.Text, "/*")}
	}
	match := chaos.Match{
		Verb: event.Verb, Kind: event.Object.QualifiedKind(), Namespace: event.Object.Namespace, Name: event.Object.Name,
		Subresource: event.Subresource, From: chaos.Origin(event.Origin),
	}
	if event.IsWrite() {
		match.Subresource = cmp.Or(event.Subresource, "none")
	}
	if i := slices.IndexFunc(seen.Lives, func(life object.Change) bool { return life.Key() == event.Object }); i >= 0 {
		match.Name = s.Noise.Alias(seen.Lives[i].Latest()).Name
	}
	return match
}

// An external system assigns IDs that may differ from run to run.
var randomSegment = regexp.MustCompile(`/[^/]*[0-9][^/]*$`)

// circumstances tell apart equal requests that different code may have made.
func circumstances(seen *judge.Observation, event trace.Event, fault chaos.Fault) string {
	var trigger judge.Input
	if i := slices.IndexFunc(seen.Inputs, func(input judge.Input) bool { return input.Step == event.Step }); i >= 0 && event.Step > 0 {
		trigger = seen.Inputs[i]
	}
	if fault.Type == chaos.Lookup && !mayBeInHandler(seen, event) {
		return fmt.Sprint(trigger.Action == judge.Deleted)
	}
	if fault.Type == chaos.Lookup {
		// A handler's lookup matters only where it finds something to do.
		fruitful := slices.ContainsFunc(seen.Events, func(e trace.Event) bool { return e.Step == event.Step && e.IsWrite() })
		return fmt.Sprint(trigger.Object.Kind, trigger.Action, fruitful)
	}
	outcome := ""
	if event.IsWrite() && event.Revision != 0 {
		if i := slices.IndexFunc(seen.Events, func(e trace.Event) bool { return e.Type == trace.Change && e.Revision == event.Revision }); i >= 0 {
			outcome = seen.Events[i].Text
		}
	}
	return fmt.Sprint(trigger.Action, outcome)
}

// mayBeInHandler reports whether an event handler may have made a lookup. On the
// wire that shows only in its coming first, or after nothing but other lists.
func mayBeInHandler(seen *judge.Observation, lookup trace.Event) bool {
	if lookup.Origin != "" {
		return lookup.Origin == string(chaos.FromHandler)
	}
	return !slices.ContainsFunc(seen.Events, func(e trace.Event) bool {
		return e.Type == trace.Request && e.Origin == "" && e.Step == lookup.Step && e.At < lookup.At && (e.Verb != "list" || lookup.Verb != "list")
	})
}
