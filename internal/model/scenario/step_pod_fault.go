package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// PodFault strikes a Pod. It needs real workloads.
type PodFault struct {
	// Type is what happens to the Pod: delete, evict, unready, restart, crashLoop, pending, pullFails or jobFails.
	Type PodFaultType `json:"type"`
	// Pod selects Pods, of which the first by name is struck. It needs no kind. Default: any Pod.
	Pod Ref `json:"pod,omitzero"`
	// All strikes every Pod that is selected, as pending, pullFails and jobFails always do.
	All bool `json:"all,omitempty"`
	// Optional lets the run pass although there is no such Pod.
	Optional bool `json:"optional,omitempty"`
}

// PodFaultType is what happens to a Pod.
type PodFaultType string

// The values of PodFaultType.
const (
	// PodDeleted deletes it, with its grace period.
	PodDeleted PodFaultType = "delete"
	// PodEvicted asks for its eviction, which a PodDisruptionBudget may refuse.
	PodEvicted PodFaultType = "evict"
	// PodUnready makes it unready, until a heal or the end of the steps.
	PodUnready PodFaultType = "unready"
	// PodRestarted kills its first container, which starts again.
	PodRestarted PodFaultType = "restart"
	// PodPending keeps the Pods that are created from now on Pending, until a heal or the end of the steps.
	PodPending PodFaultType = "pending"
	// PodCrashLoop keeps its first container in CrashLoopBackOff, for as long.
	PodCrashLoop PodFaultType = "crashLoop"
	// PodPullFails keeps the Pods that start from now on in ImagePullBackOff, for as long.
	PodPullFails PodFaultType = "pullFails"
	// PodJobFails makes the Pods of Jobs exit with status 1, for as long.
	PodJobFails PodFaultType = "jobFails"
)

// podFaults has the words for each type, which follow the Pod's name.
var podFaults = map[PodFaultType]string{
	PodDeleted:   "deleted",
	PodEvicted:   "evicted",
	PodUnready:   "unready for a while",
	PodRestarted: "restarted in place",
	PodPending:   "Pending for a while",
	PodCrashLoop: "crash-looping for a while",
	PodPullFails: "unable to pull its image for a while",
	PodJobFails:  "of a Job failing for a while",
}

// Words says what has become of the Pod, as in "evicted".
func (t PodFaultType) Words() string { return podFaults[t] }

// Removes reports whether the fault ends the Pod that it strikes.
func (t PodFaultType) Removes() bool { return t == PodDeleted || t == PodEvicted }

// IsForNewPods reports whether the fault strikes the Pods that are yet to come.
func (t PodFaultType) IsForNewPods() bool {
	return t == PodPending || t == PodPullFails || t == PodJobFails
}

// Pods returns the reference to the Pods from which it picks.
func (f PodFault) Pods() Ref {
	ref := f.Pod
	ref.Kind = "Pod."
	return ref
}

func (f PodFault) String() string {
	ref := f.Pod
	if ref.Kind = "Pod"; f.All {
		return "every " + ref.String() + " " + f.Type.Words()
	}
	return ref.String() + " " + f.Type.Words()
}

var podFaultAction = action{
	name:     "podFault",
	is:       func(s Step) bool { return s.PodFault != nil },
	describe: func(s Step) string { return "fault: " + s.PodFault.String() },
	check: func(v *validator, s *Step) {
		var types []string
		for _, t := range slices.Sorted(maps.Keys(podFaults)) {
			types = append(types, string(t))
		}
		f := s.PodFault
		oneOf(v, &f.Type, "type of podFault", types...)
		v.ref(&f.Pod)
		v.require(f.Pod.Kind == "" || f.Pod.Kind == "Pod", &f.Pod.Kind, "a podFault is for a Pod, and not for a %s; select its Pods by name, such as web-*, or by labels", f.Pod.Kind)
		v.require(v.spec.Workloads == WorkloadsReal, nil, "a podFault needs workloads: real in the scenario's spec")
	},
	touches: func(s Step) Effect { return Effect{Disturbs: true, Trigger: "Pod " + s.PodFault.Type.Words()} },
	take:    func(ctx context.Context, r Runner, s Step) error { return r.Pods.Strike(ctx, *s.PodFault, s.Source) },
	refuse: func(s Step, in Platform) error {
		switch t := s.PodFault.Type; {
		case !in.HasNodes, t.Removes():
			return nil
		case t != PodRestarted:
			return fmt.Errorf("the podFault %s needs the simulated node; a real kubelet and scheduler decide that themselves", t)
		case !in.ReachesNodes:
			return errors.New("the podFault restart needs the simulated node, or a kind cluster")
		}
		return nil
	},
}

// NamesPods reports whether a spec is about objects that only real workloads bring, so that no stand-in will do for it.
func (s Spec) NamesPods() bool {
	isAboutPods := func(expectations []Expectation) bool {
		return slices.ContainsFunc(expectations, func(e Expectation) bool { return e.Object != nil && e.Object.needsNode() })
	}
	var hasSuchStep func(steps []Step) bool
	hasSuchStep = func(steps []Step) bool {
		return slices.ContainsFunc(steps, func(step Step) bool {
			effect := step.Effect()
			return step.PodFault != nil || isAboutPods(step.Expect) || slices.ContainsFunc(slices.Concat(effect.Refs, effect.Reads), Ref.needsNode) ||
				hasSuchStep(slices.Concat(step.AnyOrder, step.Sequence))
		})
	}
	return hasSuchStep(s.Steps) || isAboutPods(slices.Concat(s.Expect, s.Never)) || slices.ContainsFunc(s.Compare.Only, Ref.needsNode)
}
