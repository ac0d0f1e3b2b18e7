package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Input is one object's change by a step, or by what stands in for the kubelet.
type Input struct {
	At     time.Duration
	Step   int
	Object object.Key
	Action Action
	// How words what the simulated node or a further controller has done, as in "went away" or "updated by X". The Action is then MarkedReady.
	How string
	// Edits are the fields that a change touched.
	Edits []object.Edit
	// SoleEdit describes a change of one field of a spec, as in "spec.tier changed". It is empty for any other.
	SoleEdit string
}

// EditsSpec reports whether the input is a change to the spec of a custom resource.
func (i Input) EditsSpec() bool {
	return i.Action == Changed && !i.Object.IsBuiltIn() && slices.ContainsFunc(i.Edits, func(e object.Edit) bool { return object.IsInSpec(e.Field) })
}

// Action is what happened to an input, as a sentence has it.
type Action string

// The actions. MarkedReady stands for a cluster's own work, and so is no part of the user's changes.
const (
	Created       Action = "was created"
	Changed       Action = "was changed"
	StatusChanged Action = "had its status changed"
	Deleted       Action = "was deleted"
	MarkedReady   Action = "became ready"
)

// Happened says what became of the object.
func (i Input) Happened() string { return cmp.Or(i.How, string(i.Action)) }

func (i Input) String() string {
	happened := i.Happened()
	if strings.Contains(i.How, " by ") {
		happened = "was " + happened
	}
	if i.Step == 0 {
		return fmt.Sprintf("%s %s before the first step", i.Object, happened)
	}
	return fmt.Sprintf("%s %s at step %d", i.Object, happened, i.Step)
}

// Progress is what the simulated node or a stand-in has taken its time over.
type Progress struct {
	Object *unstructured.Unstructured
	// How words it, as in "became ready".
	How string
}
