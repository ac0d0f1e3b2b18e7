package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/orders"
)

const (
	sampledOrders    = 12
	sampledDeletions = 4
	childrenPerKind  = 3
	// crdPoll is how long a controller-runtime manager may take to notice a CRD: it looks every 10 s.
	crdPoll = 12 * time.Second
)

// Late returns the runs in which one object, or one object's status, comes after all the rest.
// Those of kinds that the reference run read without watching go first.
func (e *Exploration) Late(reference *judge.Observation) []Run {
	promise := func(obj scenario.Object) int {
		switch kind := keyOf(obj); {
		case requested(reference, kind, "watch"):
			return 1
		case requested(reference, kind, "get"), requested(reference, kind, "list"):
			return 2
		}
		return 0
	}
	var runs []Run
	for _, obj := range slices.SortedStableFunc(slices.Values(e.inputs), func(a, b scenario.Object) int { return promise(b) - promise(a) }) {
		runs = append(runs, e.run(keyOf(obj).String()+" late", without(e.all(), obj), apply(obj)))
	}
	for _, obj := range e.inputs {
		if bare, had := stripped(obj, "status"); had {
			runs = append(runs, e.run("status of "+keyOf(obj).String()+" late", replacing(e.all(), bare), apply(obj)))
		}
	}
	return runs
}

// Changes returns the runs in which one thing is changed or deleted once all is at rest.
func (e *Exploration) Changes(reference *judge.Observation, noise state.Noise) []Run {
	var runs []Run
	for _, obj := range e.all() {
		name := keyOf(obj).String()
		if bare, had := stripped(obj, "metadata", "labels"); had && (e.isInput(obj) || keyOf(obj).IsCore("Namespace")) {
			runs = append(runs, e.run("labels of "+name+" late", replacing(e.all(), bare), apply(obj)))
		}
		if bare, had := stripped(obj, "metadata", "annotations"); had && e.isInput(obj) {
			runs = append(runs, e.run("annotations of "+name+" late", replacing(e.all(), bare), apply(obj)))
		}
		if changed, ok := withOtherValues(obj); ok && e.isInput(obj) {
			runs = append(runs, e.run("values of "+name+" changed", e.all(), apply(changed)))
		}
	}
	for i, update := range e.updates {
		runs = append(runs, e.run(fmt.Sprintf("%s updated (%d)", keyOf(update), i+1), e.all(), apply(update)))
	}
	for _, obj := range e.inputs {
		key := keyOf(obj)
		runs = append(runs,
			e.run(key.String()+" deleted", e.all(), remove(key)),
			e.run(key.String()+" created again", e.all(), remove(key), apply(obj)))
	}
	return append(runs, e.tampering(reference, noise)...)
}

// tampering deletes and edits what the subject created.
func (e *Exploration) tampering(reference *judge.Observation, noise state.Noise) []Run {
	var runs []Run
	end, writes := reference.Truth(), reference.Writes()
	taken, perKind := map[object.Key]bool{}, map[string]int{}
	for _, key := range end.Keys() {
		alias := noise.Alias(end.Objects[key])
		created := slices.ContainsFunc(writes, func(event trace.Event) bool { return event.Object == key })
		isInput := slices.ContainsFunc(reference.Inputs, func(input judge.Input) bool { return input.Object == key && input.Action == judge.Created })
		if !created || isInput || key.IsCore("Namespace") || taken[alias] || perKind[key.Kind] == childrenPerKind {
			continue
		}
		taken[alias] = true
		perKind[key.Kind]++
		runs = append(runs, e.run("its "+alias.String()+" deleted", e.all(), remove(alias)))
		if edit := editOf(end.Objects[key]); edit != nil {
			patch := scenario.Step{Patch: &scenario.Patch{Object: *RefTo(alias), Merge: edit}}
			runs = append(runs, e.run("its "+alias.String()+" edited", e.all(), patch))
		}
	}
	return runs
}

// Orders returns further orders of creation, and orders in which everything is deleted.
func (e *Exploration) Orders() []Run {
	var runs []Run
	if len(e.inputs) < 2 {
		return nil
	}
	var deletions []scenario.Step
	for _, obj := range e.inputs {
		deletions = append(deletions, remove(keyOf(obj)))
	}
	sample, _ := orders.Expand([]scenario.Step{{AnyOrder: deletions}}, sampledOrders, e.seed)
	backward := slices.Clone(deletions)
	slices.Reverse(backward)
	sample = slices.Insert(sample, 1, orders.Order{Steps: backward})
	for _, order := range sample[:min(len(sample), sampledDeletions)] {
		runs = append(runs, e.run("deleted in the order "+names(order.Steps), e.all(), order.Steps...))
	}
	sample, _ = orders.Expand([]scenario.Step{{AnyOrder: applyEach(e.inputs)}}, sampledOrders, e.seed)
	for _, order := range sample[1:min(len(sample), sampledOrders)] {
		runs = append(runs, e.run("created in the order "+names(order.Steps), e.spec.Given, order.Steps...))
	}
	return unique(runs)
}

// Schedules returns runs in which all objects come at once, and their events reach the subject in seeded orders.
func (e *Exploration) Schedules(count int) []Run {
	runs := make([]Run, count)
	for i := range runs {
		runs[i] = e.run(fmt.Sprintf("all at once, schedule %d", i+1), e.spec.Given, apply(e.inputs...))
		runs[i].Spec.Schedule = e.seed*int64(count) + int64(i) + 1
	}
	return runs
}

// LateCRDs returns the runs in which a CRD that the subject uses, and its objects, come after all the rest.
func (e *Exploration) LateCRDs(reference *judge.Observation, within time.Duration) []Run {
	var runs []Run
	for _, crd := range e.spec.CRDs {
		defined := object.Defines(crd.Unstructured)
		ofKind := func(obj scenario.Object) bool { return keyOf(obj).GroupKind() == defined }
		if !requested(reference, object.Key{Group: defined.Group, Kind: defined.Kind}, "") || slices.ContainsFunc(e.spec.Given, ofKind) {
			continue
		}
		late := slices.DeleteFunc(slices.Clone(e.inputs), func(obj scenario.Object) bool { return !ofKind(obj) })
		run := e.run("CRD of "+defined.Kind+" late", slices.DeleteFunc(e.all(), ofKind), apply(slices.Insert(late, 0, crd)...))
		run.Spec.CRDs, run.Spec.Within.Duration = without(e.spec.CRDs, crd), within+crdPoll
		runs = append(runs, run)
	}
	return runs
}

// Unseen returns a change made while the subject is down, and while its watch of the changed kind is.
func Unseen(base Base) []Run {
	steps := base.Spec.Steps
	runs := []Run{Derive(base.Run, string(scenario.SweepDown), "while down", WhileDown(steps, 0, len(steps)))}
	for _, input := range base.Seen.Inputs {
		if input.Step == 1 && requested(base.Seen, input.Object, "watch") {
			p := point{step: 1, fault: chaos.Fault{Type: chaos.Relist, Match: chaos.Match{Kind: input.Object.QualifiedKind()}}}
			return append(runs, Derive(base.Run, string(scenario.SweepRelist), "while its watch is down", p.strike(steps)))
		}
	}
	return runs
}

// requested reports whether the subject made a request for the key's kind, with the verb if one is given.
func requested(seen *judge.Observation, key object.Key, verb string) bool {
	return slices.ContainsFunc(seen.Events, func(event trace.Event) bool {
		return event.Type == trace.Request && event.Object.GroupKind() == key.GroupKind() && (verb == "" || event.Verb == verb)
	})
}

func (e *Exploration) isInput(obj scenario.Object) bool {
	return slices.ContainsFunc(e.inputs, sameObject(obj))
}

func unique(runs []Run) []Run {
	seen := map[string]bool{}
	return slices.DeleteFunc(runs, func(run Run) bool {
		defer func() { seen[run.ID] = true }()
		return seen[run.ID]
	})
}
