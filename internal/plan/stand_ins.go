package plan

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/readiness"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// LackingStandIns returns one for each kind of another project that a run of spec has made, and that has none.
// A group is another project's if nothing in it got a status and the controller wrote to no input of it.
func LackingStandIns(spec scenario.Spec, reference *trace.Recording) (lacking []scenario.StandIn) {
	served, isChild := map[string]bool{}, map[object.Key]bool{}
	for _, child := range reference.Children {
		isChild[object.KeyOf(child)] = true
	}
	isInput := map[object.Key]bool{}
	for _, input := range reference.Inputs {
		isInput[input.Object] = isInput[input.Object] || input.Action == trace.Created
	}
	for _, event := range reference.Events {
		setsStatus := event.Type == trace.Change && event.Actor != trace.ByStandIn && isChild[event.Object] &&
			slices.ContainsFunc(event.Edits, func(edit object.Edit) bool { return strings.HasPrefix(edit.Field, "status.") })
		if setsStatus || event.IsWrite() && (isInput[event.Object] || event.Subresource == "status") {
			served[event.Object.Group] = true
		}
	}
	for _, child := range firstOfEachKind(reference) {
		key := object.KeyOf(child)
		if !served[key.Group] && !hasStandIn(spec.StandIns, key) && readinessOf(spec.CRDs, child).Status(child, true, time.Time{}) != nil {
			lacking = append(lacking, scenario.StandIn{Kind: key.QualifiedKind()})
		}
	}
	return lacking
}

// WithStandIns returns the exploration with more of them.
func (e *Exploration) WithStandIns(more []scenario.StandIn) *Exploration {
	other := *e
	other.spec.StandIns = slices.Concat(e.spec.StandIns, more)
	return &other
}

func hasStandIn(standIns []scenario.StandIn, key object.Key) bool {
	return slices.ContainsFunc(standIns, func(s scenario.StandIn) bool { return key.IsKind(s.Kind) })
}

func readinessOf(crds scenario.Objects, obj *unstructured.Unstructured) readiness.Shape {
	kind := obj.GroupVersionKind()
	return readiness.Of(crds.Definition(kind.GroupKind()), kind.Version)
}

// StandInFaults returns the runs in which a child of another project's kind is late, fails for a while, or is slow to go.
func (e *Exploration) StandInFaults(reference *trace.Recording) (runs []Run) {
	for _, child := range firstOfEachKind(reference) {
		key := object.KeyOf(child)
		if !hasStandIn(e.spec.ActiveStandIns(), key) {
			continue
		}
		types := []scenario.StandInFaultType{scenario.StandInLate}
		if !readinessOf(e.spec.CRDs, child).RunsOnce() {
			types = append(types, scenario.StandInFailing)
		}
		for _, t := range types {
			fault := scenario.StandInFault{Type: t, Kind: key.QualifiedKind(), Optional: true}
			runs = append(runs, throughBadSpell(e.Reference(), FamilyNeighbours, fault.String(), scenario.Step{StandInFault: &fault}))
		}
		runs = append(runs, e.slowToGo(child, reference.Alias(key))...)
	}
	return runs
}

// slowToGo deletes a child's owner, and then also creates that again, while the child's own controller has yet to let it go.
func (e *Exploration) slowToGo(child *unstructured.Unstructured, alias object.Key) (runs []Run) {
	at := slices.IndexFunc(e.inputs, func(input scenario.Object) bool {
		return slices.ContainsFunc(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.Kind == input.GetKind() && ref.Name == input.GetName()
		})
	})
	if at < 0 {
		return nil
	}
	owner, key := e.inputs[at], keyOf(e.inputs[at])
	hold := scenario.Step{OtherTool: &scenario.OtherTool{Action: scenario.AddFinalizer, Object: *RefTo(alias)}}
	for _, base := range []Run{e.run(key.String()+" deleted", e.all(), remove(key)), e.run(key.String()+" created again", e.all(), remove(key), apply(owner))} {
		runs = append(runs, Derive(base, FamilyNeighbours, alias.Kind+" slow to go", insert(base.Spec.Steps, 0, hold)))
	}
	return runs
}
