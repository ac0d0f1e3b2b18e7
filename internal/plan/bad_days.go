package plan

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// FamilyBadDays is that of lost replies, conflicts, and the deletions that take another course than the usual one.
const FamilyBadDays = "bad-days"

// Mishaps returns the runs in which the reply to a write is lost, or an update conflicts. Each write gets them once, in the first base that makes it.
func (s *Sweeper) Mishaps(base Base) (runs []Run) {
	var points []point
	for _, p := range s.points(base, scenario.SweepError) {
		match := p.fault.Match
		isWrite := slices.Contains([]string{"create", "update", "patch", "delete"}, match.Verb) || match.External != "" && match.Method != "GET"
		if !isWrite || p.idleWrite != "" || match.Nth > 0 || match.Times > 0 {
			continue
		}
		types := []chaos.Type{chaos.LostReply}
		if match.Verb == "update" {
			types = append(types, chaos.Conflict)
		}
		for _, t := range types {
			p.fault = chaos.Fault{Type: t, Match: match}
			p.identity = fmt.Sprint(p.fault)
			points = append(points, p)
		}
	}
	for _, p := range s.untried(points) {
		run := Derive(base.Run, FamilyBadDays, p.describe(len(base.Spec.Steps)), p.strike(base.Spec.Steps))
		run.point, run.target = p.identity, p.target()
		runs = append(runs, run)
	}
	return runs
}

// UnusualDeletions returns, for the deletion of an owner, the same in the foreground; and for one that is created again, the same
// while the watch of its children is stale.
func UnusualDeletions(base Base) (runs []Run) {
	if base.change != deleted && base.change != createdAgain {
		return nil
	}
	children := map[string]schema.GroupKind{}
	steps, hasFinalizer := base.Spec.Steps, false
	isOwner := func(key object.Key) bool {
		return steps[0].Delete.Object.MatchesName(key.Group, key.Kind, key.Namespace, key.Name)
	}
	for _, e := range base.Seen.Events {
		hasFinalizer = hasFinalizer || e.Step == 1 && e.IsWrite() && e.Succeeded() && isOwner(e.Object)
		if e.Step == 1 && e.Actor == trace.ByCluster {
			children[e.Object.QualifiedKind()] = e.Object.GroupKind()
		}
	}
	add := func(fault string, steps []scenario.Step) {
		run := Derive(base.Run, FamilyBadDays, fault, steps)
		run.target = fault
		runs = append(runs, run)
	}
	// One kind at a time, since a reconcile that fails on the first stale child would not get to the next.
	for _, kind := range slices.Sorted(maps.Keys(children)) {
		if base.change == createdAgain && base.Seen.Requested(children[kind], "watch") {
			hold := &chaos.Fault{Type: chaos.HoldWatch, Match: chaos.Match{Kind: kind}, Optional: true}
			add("while the watch of "+kind+" is stale", insert(steps, 0, scenario.Step{Fault: hold}))
		}
	}
	if base.change == deleted && len(children) > 0 {
		deletion := *steps[0].Delete
		deletion.Propagation = metav1.DeletePropagationForeground
		foreground := []scenario.Step{{Delete: &deletion}}
		add("in the foreground", foreground)
		if hasFinalizer {
			// The garbage collector then always wins its race with the clean-up.
			add("in the foreground, while down", WhileDown(foreground, 0, 1))
		}
	}
	return runs
}

// OccupiedNamespaces returns the runs that delete a namespace with a copy of a sample in it.
func (e *Exploration) OccupiedNamespaces(reference *trace.Recording) (runs []Run) {
	for _, sample := range e.reconciled(reference) {
		if e.isNamespaced(sample) {
			twin, namespace := renamed(sample, sample.GetName(), otherNamespace), object.Key{Kind: "Namespace", Name: otherNamespace}
			run := e.run("a namespace with "+keyOf(sample).String()+" deleted", slices.Concat(e.all(), e.neighbours(sample)), apply(twin), remove(namespace))
			run.group = FamilyBadDays
			runs = append(runs, run)
		}
	}
	return runs
}

// LostLeader returns the run in which the leader is killed halfway through the writes of a creation, or of the first change of a sort, and a standby takes over.
func LostLeader(base Base) []Run {
	isChosen := base.change == 0 || slices.Contains([]change{updated, valuesChanged, deleted}, base.change) && base.rank < int(sortsOfChange)
	// With several replicas, every kill is one of the leader.
	if !isChosen || !base.Seen.Elected || base.Spec.Subject.Replicas > 1 {
		return nil
	}
	points := slices.DeleteFunc(new(Sweeper).points(base, scenario.SweepKill), func(p point) bool {
		return p.fault.Type != chaos.KillAfter || p.idleWrite != "" || p.step > len(base.Spec.Steps)
	})
	if len(points) == 0 {
		return nil
	}
	p := points[(len(points)-1)/2]
	run := Derive(base.Run, FamilyBadDays, "leader lost halfway", p.strike(base.Spec.Steps))
	run.Spec.Subject.Replicas, run.target = 2, run.Fault
	return []Run{run}
}
