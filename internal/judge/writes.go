package judge

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Writes returns the controller's write requests, in order. With no tap they are, for want of
// better, the changes that no step made, so a write that failed or changed nothing is missing.
func (o *Observation) Writes() []trace.Event {
	if !o.Untapped {
		return slices.DeleteFunc(slices.Clone(o.Events), func(e trace.Event) bool { return !e.IsWrite() })
	}
	var writes []trace.Event
	for i, e := range trace.Attribute(o.Events, o.Inputs, true) {
		if e.Type == trace.Change && e.Actor == trace.ByController {
			writes = append(writes, o.Events[i])
		}
	}
	return writes
}

// Recording returns what a plan needs to know of the run.
func (o *Observation) Recording(noise state.Noise) *trace.Recording {
	r := &trace.Recording{Events: o.Events, End: o.End.At, Rested: o.Virtual, Inputs: o.Inputs, Aliases: map[object.Key]object.Key{}, Pods: o.podTargets(noise)}
	r.Elected = o.Elected
	r.StartsPods, r.StartsJobs = o.startsPods()
	isChild, end := map[object.Key]bool{}, o.Truth()
	for _, write := range o.Writes() {
		isChild[write.Object] = true
	}
	for _, input := range o.Inputs {
		isChild[input.Object] = isChild[input.Object] && input.Action != trace.Created
	}
	for _, e := range o.Events {
		if e.Type == trace.Change && e.Verb == "created" && (e.Actor == trace.ByManager || e.Actor == trace.ByNode || !e.Actor.IsBuiltIn()) {
			isChild[e.Object] = false
		}
	}
	for _, life := range o.Lives {
		r.Aliases[life.Key()] = noise.Alias(life.Latest())
		if _, kept := object.WorkloadOf(life.Latest()); kept {
			isChild[life.Key()] = false
		}
	}
	for _, key := range end.Keys() {
		if r.Aliases[key] = noise.Alias(end.Objects[key]); isChild[key] {
			r.Children = append(r.Children, end.Objects[key])
		}
	}
	return r
}

// Wrote reports whether any write of the controller took effect.
func (o *Observation) Wrote() bool {
	return slices.ContainsFunc(o.Writes(), func(e trace.Event) bool { return o.Untapped || e.Succeeded() })
}

// wrote reports whether a write before the diagnosing restart matches.
func (t *judged) wrote(match func(trace.Event) bool) bool {
	return slices.ContainsFunc(t.writes(), func(e trace.Event) bool { return e.At <= t.End.At && match(e) })
}

func (t *judged) wroteTo(key object.Key) bool {
	return t.wrote(func(e trace.Event) bool { return e.Object == key })
}

func (t *judged) wroteSince(at time.Duration) bool {
	return t.wrote(func(e trace.Event) bool { return e.At >= at })
}
