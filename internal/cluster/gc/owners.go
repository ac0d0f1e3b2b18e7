package gc

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

// ownership goes by UID alone, as Kubernetes' graph does: a reference that cannot be followed still blocks, and is still orphaned.
type ownership struct {
	dependents map[types.UID][]dependent
	orphaning  map[types.UID]bool
}

type dependent struct {
	*unstructured.Unstructured
	blocks bool
}

func newOwnership(all []*unstructured.Unstructured) ownership {
	graph := ownership{map[types.UID][]dependent{}, map[types.UID]bool{}}
	for _, obj := range all {
		if stateOf(obj) == ownerOrphans {
			graph.orphaning[obj.GetUID()] = true
		}
		for _, ref := range obj.GetOwnerReferences() {
			graph.dependents[ref.UID] = append(graph.dependents[ref.UID], dependent{obj, ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion})
		}
	}
	return graph
}

type ownerState int

const (
	ownerStays ownerState = iota
	ownerGone
	ownerWaits   // It is being deleted in the foreground.
	ownerOrphans // It is being deleted, and its dependents are not.
	ownerUnknown // Its kind or version is not served, or it is namespaced and its dependent is not.
)

// stateOfOwner looks for a namespaced owner only in the namespace of obj, so one in any other is gone.
func (c *Collector) stateOfOwner(ctx context.Context, obj *unstructured.Unstructured, ref metav1.OwnerReference) (ownerState, error) {
	key := object.OwnerKey(obj, ref.APIVersion, ref.Kind, ref.Name)
	r, isServed := c.Kinds.Follow(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if !isServed {
		// Kubernetes remembers an owner that it saw go, also when its CRD went with it.
		was, deleted := c.Mirror.DeletedAs(ref.UID)
		if was.Namespace == "" {
			key.Namespace = ""
		}
		if _, err := c.Kinds.Get(key.GroupKind()); err != nil && deleted && was == key {
			return ownerGone, nil
		}
		return ownerUnknown, nil
	}
	if r.Namespaced && key.Namespace == "" {
		return ownerUnknown, nil
	}
	if _, deleted := c.Mirror.DeletedAs(ref.UID); deleted {
		return ownerGone, nil
	}
	key.Kind, key.Namespace = r.Kind, r.Namespace(key.Namespace)
	owner := c.Mirror.Get(key)
	if owner == nil || owner.GetUID() != ref.UID {
		// The mirror may have the dependent before its owner.
		var err error
		owner, err = c.Fetch(ctx, key)
		if apierrors.IsNotFound(err) || err == nil && owner.GetUID() != ref.UID {
			return ownerGone, nil
		}
		if err != nil {
			return ownerStays, err
		}
	}
	return stateOf(owner), nil
}

func stateOf(owner *unstructured.Unstructured) ownerState {
	switch {
	case !object.IsTerminating(owner):
		return ownerStays
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents):
		return ownerOrphans
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return ownerWaits
	}
	return ownerStays
}
