package plan

import (
	"fmt"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

const (
	childrenPerKind = 3

	whileDown        = "while down"
	whileWatchIsDown = "while its watch is down"
)

// change is a sort of change. The most promising come first.
type change int

const (
	updated change = iota + 1
	childDeleted
	valuesChanged
	deleted
	childEdited
	labelsLate
	createdAgain
	annotationsLate
	sortsOfChange
)

// changes collects runs, and ranks the first of each sort before the second of any.
type changes struct {
	*Exploration
	runs   []Run
	counts [sortsOfChange]int
}

func (c *changes) add(sort change, order string, given scenario.Objects, steps ...scenario.Step) {
	run := c.run(order, given, steps...)
	run.group, run.change, run.rank = FamilyChanges, sort, c.counts[sort]*int(sortsOfChange)+int(sort)
	run.due = result.Due{Part: result.DueChange, What: order}
	c.counts[sort]++
	c.runs = append(c.runs, run)
}

// Changes returns the runs in which one thing is changed or deleted once all is idle.
func (e *Exploration) Changes(reference *trace.Recording) []Run {
	c, all, inputs := changes{Exploration: e}, e.all(), e.sampledInputs()
	comesLate := func(sort change, field string, obj scenario.Object) {
		if bare, had := stripped(obj, "metadata", field); had {
			c.add(sort, field+" of "+keyOf(obj).String()+" late", replacing(all, bare), apply(obj))
		}
	}
	namespaces := e.labelledNamespaces()
	for i, chosen := range sample(namespaces, shapeOf) {
		if chosen {
			comesLate(labelsLate, "labels", namespaces[i])
		}
	}
	for _, obj := range inputs {
		comesLate(labelsLate, "labels", obj)
		comesLate(annotationsLate, "annotations", obj)
		if changed, ok := withOtherValues(obj); ok {
			c.add(valuesChanged, "values of "+keyOf(obj).String()+" changed", all, apply(changed))
		}
	}
	for i, chosen := range e.sampledUpdates() {
		if chosen {
			c.add(updated, fmt.Sprintf("%s updated (%d)", keyOf(e.updates[i]), i+1), all, apply(e.updates[i]))
		}
	}
	for _, obj := range inputs {
		key := keyOf(obj)
		c.add(deleted, key.String()+" deleted", all, remove(key))
		c.add(createdAgain, key.String()+" created again", all, remove(key), apply(obj))
	}
	c.tamper(reference)
	return c.runs
}

// isFoundation reports whether a child is one that controllers set up once, and that nobody expects them to keep.
func isFoundation(child object.Key) bool {
	return child.IsCore("Namespace") || child.IsCRD() || child.Group == "admissionregistration.k8s.io"
}

// tamper deletes and edits what the controller created.
func (c *changes) tamper(reference *trace.Recording) {
	taken, perKind := map[object.Key]bool{}, map[string]int{}
	for _, child := range reference.Children {
		key := object.KeyOf(child)
		alias := reference.Alias(key)
		if isFoundation(key) || taken[alias] || perKind[key.Kind] == childrenPerKind {
			continue
		}
		taken[alias] = true
		perKind[key.Kind]++
		c.add(childDeleted, "its "+alias.String()+" deleted", c.all(), remove(alias))
		if edit := editOf(child); edit != nil {
			c.add(childEdited, "its "+alias.String()+" edited", c.all(), scenario.Step{Patch: &scenario.Patch{Object: *RefTo(alias), Merge: edit}})
		}
	}
}

// Unseen returns a change made while the controller is down, and while its watch of the changed kind is.
func Unseen(base Base) []Run {
	steps := base.Spec.Steps
	down := Derive(base.Run, string(scenario.SweepDown), whileDown, WhileDown(steps, 0, len(steps)))
	for _, input := range base.Seen.Inputs {
		if input.Step != 1 {
			continue
		}
		kind := input.Object.QualifiedKind()
		down.target = fmt.Sprint(kind, " ", input.Action, " while down")
		if base.Seen.Requested(input.Object.GroupKind(), "watch") {
			p := point{step: 1, fault: chaos.Fault{Type: chaos.Relist, Match: chaos.Match{Kind: kind}}}
			relist := Derive(base.Run, string(scenario.SweepRelist), whileWatchIsDown, p.strike(steps))
			relist.target = p.target()
			return []Run{down, relist}
		}
	}
	return []Run{down}
}
