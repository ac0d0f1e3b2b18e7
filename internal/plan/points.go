package plan

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// maxRepeats is how many of one step's equal requests count as distinct points.
const maxRepeats = 3

// points reads off a trace where a family of faults can strike.
func (s *Sweeper) points(base Base, family scenario.Sweep) []point {
	var points []point
	counts := map[string]int{}
	seen := indexOf(base.Seen)
	idle := idleWrites(base.Seen.Events)
	follows := directlyAfter(base.Seen.Events, idle)
	for i, event := range base.Seen.Events {
		byTimer := event.Step > len(base.Spec.Steps)
		if event.At > base.Seen.End || byTimer && (!base.Seen.Rested || s.onlyInTime) {
			break
		}
		isInTime := event.Step > 0 && !byTimer && base.Spec.Steps[event.Step-1].PassTime != nil
		if isInTime && event.Type == trace.Lifecycle && event.Verb == trace.Restart {
			break // What follows a restart at a stop is no timer's doing.
		}
		if event.Type != trace.Request && (event.Type != trace.Watch || isInTime) || s.onlyInTime && !isInTime {
			continue
		}
		match := matchOf(base.Seen, event)
		place, isPoll := fmt.Sprint(event.Step, event.Type, match, event.FillsCache), s.atRest[match] >= leastPolls
		counts[place]++
		if match.Nth = counts[place]; isPoll || match.Nth > maxRepeats {
			continue
		} else if match.Nth == 1 {
			match.Nth = 0
		}
		for _, fault := range faultsAt(event, match, family) {
			if family == scenario.SweepError && event.ClientRetries {
				// The library would absorb a 500, and the reconciler never see it.
				fault.Status = http.StatusRequestTimeout
			}
			if fault.Type == chaos.Error && event.Subresource == "exec" {
				// A client whose WebSocket is refused falls back on SPDY.
				fault.Match.Times = 2
			}
			p := point{step: event.Step, fault: fault, isInTime: isInTime, event: i + 1, follows: follows[i]}
			p.identity = fmt.Sprint(fault, seen.circumstances(event, fault))
			// While days pass, a write that changes nothing still marks another time.
			if holdsUp, isIdle := idle[i]; isIdle && !isInTime {
				// The same request may have its effect in another base.
				p.identity, p.idleWrite = p.identity+" idle "+holdsUp, p.target()+" before "+holdsUp
			}
			points = append(points, p)
		}
	}
	if s.Samples {
		return s.sample(points)
	}
	return points
}

// sample goes by the names' order and not the trace's, so that every shard keeps the same points.
func (s *Sweeper) sample(points []point) []point {
	type place struct {
		step int
		kind string
	}
	nameOf := func(p point) string { return p.fault.Match.Namespace + "/" + p.fault.Match.Name }
	names := map[place][]string{}
	for _, p := range points {
		if at := (place{p.step, p.fault.Match.Kind}); p.fault.Match.Name != "" {
			names[at] = append(names[at], nameOf(p))
		}
	}
	for at, all := range names {
		slices.Sort(all)
		if names[at] = slices.Compact(all); len(names[at]) > samplePerKind {
			if s.sampled == nil {
				s.sampled = map[string]bool{}
			}
			names[at], s.sampled[at.kind] = all[:samplePerShape], true
		}
	}
	return slices.DeleteFunc(points, func(p point) bool {
		return p.fault.Match.Name != "" && !slices.Contains(names[place{p.step, p.fault.Match.Kind}], nameOf(p))
	})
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
	case family == scenario.SweepError && (event.Verb == "get" || event.Verb == "list") && !event.FillsCache && match.Nth == 0:
		return []chaos.Fault{{Type: chaos.Lookup, Match: match}}
	case family == scenario.SweepHold && delivered && !atStart:
		return []chaos.Fault{{Type: chaos.HoldWatch, Match: kind}}
	case family == scenario.SweepRelist && delivered && !atStart:
		return []chaos.Fault{{Type: chaos.Relist, Match: kind}}
	}
	return nil
}

func matchOf(seen *trace.Recording, event trace.Event) chaos.Match {
	if event.External != "" {
		return chaos.Match{External: event.External, Method: event.Verb, Path: randomSegment.ReplaceAllString(event.Text, "/*")}
	}
	match := chaos.Match{
		Verb: event.Verb, Kind: event.Object.QualifiedKind(), Namespace: event.Object.Namespace, Name: seen.Alias(event.Object).Name,
		Subresource: event.Subresource, From: chaos.Origin(event.Origin),
	}
	if event.IsWrite() {
		match.Subresource = cmp.Or(event.Subresource, "none")
	}
	return match
}

// An external system assigns IDs that may differ from run to run.
var randomSegment = regexp.MustCompile(`/[^/]*[0-9][^/]*$`)
