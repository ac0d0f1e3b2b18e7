package trace

import (
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Actor is something that writes to the cluster.
type Actor string

// The actors.
const (
	BySteps      Actor = "steps"
	ByController Actor = "controller"
	// ByWorkloads is the stand-in that marks workloads ready.
	ByWorkloads Actor = "workloads"
	// ByCluster is garbage collection, and on a cluster with nodes its other components too.
	ByCluster Actor = "cluster"
	// ByManager is the kube-controller-manager, and ByNode the simulated node, of a run with real workloads.
	ByManager Actor = "kube-controller-manager"
	ByNode    Actor = "node"
	// ByStandIn plays the controllers of other projects' kinds.
	ByStandIn Actor = "stand-in"
)

// IsBuiltIn reports whether the actor is one of the above, and not a further controller of the user's.
func (a Actor) IsBuiltIn() bool {
	return slices.Contains([]Actor{"", BySteps, ByController, ByWorkloads, ByCluster, ByManager, ByNode, ByStandIn}, a)
}

// Attribute returns the events with an actor for each change, which the server does not tell. With no tap,
// a change that no step made is taken for the controller's.
func Attribute(events []Event, inputs []Input, untapped bool) []Event {
	events, unseen := slices.Clone(events), map[object.Key][]Input{}
	for _, input := range inputs {
		if input.How == "" {
			unseen[input.Object] = append(unseen[input.Object], input)
		}
	}
	wrote, deleted := map[uint64]bool{}, map[object.Key]bool{}
	others, deletedBy := map[uint64]Actor{}, map[object.Key]Actor{}
	for _, e := range events {
		if e.IsOthersWrite() && e.Succeeded() && !e.DryRun {
			if e.Verb == "delete" {
				deletedBy[e.Object] = e.Actor
			}
			// A write that changes nothing answers with the revision of an earlier one.
			if e.Revision != 0 && !wrote[e.Revision] && others[e.Revision] == "" {
				others[e.Revision] = e.Actor
			}
		}
		if e.IsWrite() && !e.DryRun {
			wrote[e.Revision] = true
			deleted[e.Object] = deleted[e.Object] || e.Verb == "delete" && e.Succeeded()
		}
	}
	for i, e := range events {
		if e.Type != Change {
			continue
		}
		// The first change to an input during its step is the step's own.
		own := slices.IndexFunc(unseen[e.Object], func(input Input) bool { return input.Step == e.Step && input.At <= e.At })
		switch {
		case others[e.Revision] != "" && own < 0:
			events[i].Actor = others[e.Revision]
		case own >= 0:
			events[i].Actor = unseen[e.Object][own].actor()
			unseen[e.Object] = slices.Delete(unseen[e.Object], own, own+1)
		case e.Object.IsCore("Namespace") && (untapped || e.Verb == "created" && !wrote[e.Revision]):
			// Namespaces come into being with the first object that a step puts in them.
			events[i].Actor = BySteps
		case untapped, wrote[e.Revision], e.Verb == "deleted" && deleted[e.Object]:
			events[i].Actor = ByController
		case e.Verb == "deleted" && deletedBy[e.Object] != "":
			events[i].Actor = deletedBy[e.Object]
		default:
			events[i].Actor = ByCluster
		}
	}
	return events
}

func (i Input) actor() Actor {
	if i.Action == MarkedReady {
		return ByWorkloads
	}
	return BySteps
}
