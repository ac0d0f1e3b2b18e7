package trace

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Recording is what a run without a fault showed, from which further runs are planned.
type Recording struct {
	Events []Event
	// End is when the controller had converged. Later events belong to the checks.
	End time.Duration
	// Rested says that timers had their time between the last step and End.
	Rested bool
	Inputs []Input
	// Children are the objects that the controller made and left, in key order.
	Children []*unstructured.Unstructured
	// Aliases has, for each object with a random name, its key with * for the random part.
	Aliases map[object.Key]object.Key
	// Pods has a running one for each workload and role, and StartsPods says that the steps have brought any into being. StartsJobs says so of a Job's.
	Pods                   []Pod
	StartsPods, StartsJobs bool
	// Elected says that the controller has won a leader election.
	Elected bool
}

// Pod selects the same Pod, or one in the same role, in another run.
type Pod struct {
	// Key may have * in its name. Alias covers all the Pods of its workload.
	Key, Alias object.Key
	Labels     map[string]string
	// IsRemade says that something is to replace it if it goes.
	IsRemade bool
}

// Alias returns a key that means the same object in another run.
func (r *Recording) Alias(key object.Key) object.Key { return cmp.Or(r.Aliases[key], key) }

// Requested reports whether the controller made a request for a kind, with the verb if one is given.
func (r *Recording) Requested(kind schema.GroupKind, verb string) bool {
	return slices.ContainsFunc(r.Events, func(e Event) bool {
		return e.Type == Request && e.Object.GroupKind() == kind && (verb == "" || e.Verb == verb)
	})
}
