package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/plan/orders"
)

const (
	sampledOrders    = 12
	sampledDeletions = 4
	// crdPoll is how long a controller-runtime manager may take to notice a CRD: it looks every 10 s.
	crdPoll = 12 * time.Second
)

// The ranks of the orders, most promising first.
const (
	rankUnwatchedLate = iota
	rankPreexisting
	rankLate
	rankUnreadLate
	rankPermuted
	rankCRDLate
)

// Late returns the runs in which one object, or one object's status, comes after all the rest.
// Those of kinds that the reference run read without watching go first.
func (e *Exploration) Late(reference *trace.Recording) []Run {
	var runs []Run
	inputs := e.sampledInputs()
	for _, obj := range inputs {
		key := keyOf(obj)
		run := e.run(key.String()+" late", without(e.all(), obj), apply(obj))
		switch {
		case reference.Requested(key.GroupKind(), "watch"):
			run.rank = rankLate
		case reference.Requested(key.GroupKind(), "get"), reference.Requested(key.GroupKind(), "list"):
			run.rank = rankUnwatchedLate
		default:
			run.rank = rankUnreadLate
		}
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.rank - b.rank })
	for _, obj := range inputs {
		if bare, had := stripped(obj, "status"); had {
			run := e.run("status of "+keyOf(obj).String()+" late", replacing(e.all(), bare), apply(obj))
			run.rank = rankLate
			runs = append(runs, run)
		}
	}
	for i := range runs {
		runs[i].due, runs[i].leads = result.Due{Part: result.DueChange, What: runs[i].Order}, true
	}
	return runs
}

// Preexisting returns the runs in which all objects, and then all in their last versions, exist before the controller starts.
// They are the only runs of an exploration that have no steps.
func (e *Exploration) Preexisting() []Run {
	runs := []Run{e.run("everything before the start", e.all())}
	if len(e.updates) > 0 {
		runs = append(runs, e.run("everything updated before the start", replacing(e.all(), e.updates...)))
	}
	for i := range runs {
		runs[i].rank, runs[i].due = rankPreexisting, result.Due{Part: result.DueChange, What: runs[i].Order}
	}
	return runs
}

// Orders returns further orders of creation, and orders in which everything is deleted.
func (e *Exploration) Orders() []Run {
	if len(e.inputs) < 2 {
		return nil
	}
	var runs []Run
	planned := map[string]bool{}
	add := func(what string, given scenario.Objects, steps []scenario.Step) {
		if order := what + " in the order " + names(steps); !planned[order] {
			run := e.run(order, given, steps...)
			run.target, run.rank = what, rankPermuted
			runs, planned[order] = append(runs, run), true
		}
	}
	creations := e.creation(e.inputs)
	deletions := make([]scenario.Step, len(creations))
	for i, step := range creations {
		if deletions[i] = remove(keyOf(step.Apply[0])); len(step.Apply) > 1 {
			deletions[i].Delete = &scenario.Delete{Manifests: step.Apply, IfPresent: true}
		}
	}
	sample, _ := orders.Expand([]scenario.Step{{AnyOrder: deletions}}, sampledOrders, e.seed)
	backward := slices.Clone(deletions)
	slices.Reverse(backward)
	sample = slices.Insert(sample, 1, orders.Order{Steps: backward})
	for _, order := range sample[:min(len(sample), sampledDeletions)] {
		add("deleted", e.all(), order.Steps)
	}
	sample, _ = orders.Expand([]scenario.Step{{AnyOrder: creations}}, sampledOrders, e.seed)
	for _, order := range sample[1:min(len(sample), sampledOrders)] {
		add("created", e.spec.Given, order.Steps)
	}
	return runs
}

// Schedules returns runs in which all objects come at once, and their events reach the controller in seeded orders.
func (e *Exploration) Schedules(count int) []Run {
	runs := make([]Run, count)
	for i := range runs {
		runs[i] = e.run(fmt.Sprintf("all at once, schedule %d", i+1), e.spec.Given, apply(e.inputs...))
		runs[i].Spec.Schedule = e.seed*int64(count) + int64(i) + 1
		runs[i].target, runs[i].rank = "schedule", rankPermuted
	}
	return runs
}

// LateCRDs returns the runs in which a CRD that the controller uses, and its objects, come after all the rest.
// within is the deadline that the user has given, or 0.
func (e *Exploration) LateCRDs(reference *trace.Recording, within time.Duration) []Run {
	var runs []Run
	for _, crd := range e.spec.CRDs {
		defined := object.Defines(crd.Unstructured)
		ofKind := func(obj scenario.Object) bool { return keyOf(obj).GroupKind() == defined }
		if !reference.Requested(defined, "") || slices.ContainsFunc(slices.Concat(e.spec.Install, e.spec.Given), ofKind) {
			continue
		}
		late := slices.DeleteFunc(slices.Clone(e.inputs), func(obj scenario.Object) bool { return !ofKind(obj) })
		run := e.run("CRD of "+defined.Kind+" late", slices.DeleteFunc(e.all(), ofKind), apply(slices.Insert(late, 0, crd)...))
		if run.Spec.CRDs = without(e.spec.CRDs, crd); within > 0 {
			run.Spec.Within.Duration = within + crdPoll
		}
		run.target, run.rank = "CRD", rankCRDLate
		runs = append(runs, run)
	}
	return runs
}

func names(steps []scenario.Step) string {
	var names []string
	for _, step := range steps {
		switch objects := step.Effect().Objects; len(objects) {
		case 0:
			kind, _, _ := strings.Cut(step.Delete.Object.Kind, ".")
			names = append(names, kind+" "+step.Delete.Object.Name)
		case 1:
			names = append(names, objects[0].GetKind()+" "+objects[0].GetName())
		default:
			names = append(names, fmt.Sprintf("%s %s and %d more", objects[0].GetKind(), objects[0].GetName(), len(objects)-1))
		}
	}
	return strings.Join(names, " → ")
}
