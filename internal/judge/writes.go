package judge

import (
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Writes returns the subject's write requests, in order. With no tap they are, for want of
// better, the changes that no step made, so a write that failed or changed nothing is missing.
func (o *Observation) Writes() []trace.Event {
	if !o.Untapped {
		return slices.DeleteFunc(slices.Clone(o.Events), func(e trace.Event) bool { return !e.IsWrite() })
	}
	var writes []trace.Event
	unseen := slices.Clone(o.Inputs)
	for _, e := range o.Events {
		// Namespaces come into being with the first object that a step puts in them.
		if e.Type != trace.Change || e.Object.IsCore("Namespace") {
			continue
		}
		// The first change to an input during its step is the step's own.
		i := slices.IndexFunc(unseen, func(input Input) bool { return input.Object == e.Object && input.Step == e.Step && input.At <= e.At })
		if i >= 0 {
			unseen = slices.Delete(unseen, i, i+1)
		} else {
			writes = append(writes, e)
		}
	}
	return writes
}

// Wrote reports whether any write of the subject took effect.
func (o *Observation) Wrote() bool {
	return slices.ContainsFunc(o.Writes(), func(e trace.Event) bool { return o.Untapped || e.Succeeded() })
}

// wrote reports whether a write before the diagnosing restart matches.
func (t *trial) wrote(match func(trace.Event) bool) bool {
	return slices.ContainsFunc(t.writes(), func(e trace.Event) bool { return e.At <= t.End.At && match(e) })
}

func (t *trial) wroteTo(key object.Key) bool {
	return t.wrote(func(e trace.Event) bool { return e.Object == key })
}

func (t *trial) wroteSince(at time.Duration) bool {
	return t.wrote(func(e trace.Event) bool { return e.At >= at })
}
