package cluster

import (
	"context"
	"slices"
	"strings"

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
func (c *Cluster) stateOfOwner(ctx context.Context, obj *unstructured.Unstructured, ref metav1.OwnerReference) (ownerState, error) {
	key := ownerKey(obj, ref.APIVersion, ref.Kind, ref.Name)
	r, isServed := c.kinds.follow(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if !isServed {
		// Kubernetes remembers an owner that it saw go, also when its CRD went with it.
		was, deleted := c.mirror.deletedAs(ref.UID)
		if was.Namespace == "" {
			key.Namespace = ""
		}
		if _, err := c.kinds.get(key.GroupKind()); err != nil && deleted && was == key {
			return ownerGone, nil
		}
		return ownerUnknown, nil
	}
	if r.Namespaced && key.Namespace == "" {
		return ownerUnknown, nil
	}
	if _, deleted := c.mirror.deletedAs(ref.UID); deleted {
		return ownerGone, nil
	}
	key.Kind, key.Namespace = r.Kind, r.namespace(key.Namespace)
	owner := c.mirror.get(key)
	if owner == nil || owner.GetUID() != ref.UID {
		// The mirror may have the dependent before its owner.
		var err error
		owner, err = c.fetch(ctx, key)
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
	case !isTerminating(owner):
		return ownerStays
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents):
		return ownerOrphans
	case slices.Contains(owner.GetFinalizers(), metav1.FinalizerDeleteDependents):
		return ownerWaits
	}
	return ownerStays
}

func ownerKey(dependent *unstructured.Unstructured, apiVersion, kind, name string) object.Key {
	return object.Key{Group: schema.FromAPIVersionAndKind(apiVersion, kind).Group, Kind: kind, Namespace: dependent.GetNamespace(), Name: name}
}

// follow finds a kind as the garbage collector's mapper does: in a served version, as it is spelled or in lower case.
func (k *kinds) follow(gvk schema.GroupVersionKind) (Resource, bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if s, ok := k.byKind[gvk.GroupKind()]; ok {
		return s.Resource, slices.Contains(s.versions, gvk.Version)
	}
	for kind, s := range k.byKind {
		if kind.Group == gvk.Group && strings.ToLower(kind.Kind) == gvk.Kind {
			return s.Resource, slices.Contains(s.versions, gvk.Version)
		}
	}
	return Resource{}, false
}
