package cluster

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

// ownership lists the dependents of each owner.
type ownership map[types.UID][]dependent

type dependent struct {
	*unstructured.Unstructured
	blocks bool
}

func newOwnership(all []*unstructured.Unstructured) ownership {
	graph := ownership{}
	for _, obj := range all {
		for _, ref := range obj.GetOwnerReferences() {
			graph[ref.UID] = append(graph[ref.UID], dependent{obj, ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion})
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
)

// dependentChore deletes an object that has no owner left, or drops the references that no longer count.
func (c *Cluster) dependentChore(ctx context.Context, obj *unstructured.Unstructured, graph ownership) (chore, error) {
	refs := obj.GetOwnerReferences()
	byState := map[ownerState][]metav1.OwnerReference{}
	var notOrphaned []metav1.OwnerReference
	for _, ref := range refs {
		state, err := c.stateOfOwner(ctx, obj, ref)
		if err != nil {
			return nil, err
		}
		byState[state] = append(byState[state], ref)
		if state != ownerOrphans {
			notOrphaned = append(notOrphaned, ref)
		}
	}
	keep := func(refs []metav1.OwnerReference) chore {
		return func(ctx context.Context) error { return c.setMetadata(ctx, obj, "ownerReferences", refs) }
	}
	switch {
	case len(notOrphaned) < len(refs):
		return keep(notOrphaned), nil
	case len(byState[ownerStays]) == len(refs) || isTerminating(obj):
		return nil, nil
	case len(byState[ownerStays]) > 0:
		return keep(byState[ownerStays]), nil
	}

	propagation := metav1.DeletePropagationBackground
	switch dependents := graph[obj.GetUID()]; {
	case len(byState[ownerWaits]) > 0 && len(dependents) > 0:
		// A dependent that already waits may close a cycle, in which all would wait for ever.
		if slices.ContainsFunc(dependents, func(d dependent) bool { return stateOf(d.Unstructured) == ownerWaits }) && unblock(refs) {
			return keep(refs), nil
		}
		propagation = metav1.DeletePropagationForeground
	case slices.Contains(obj.GetFinalizers(), metav1.FinalizerOrphanDependents):
		propagation = metav1.DeletePropagationOrphan
	case slices.Contains(obj.GetFinalizers(), metav1.FinalizerDeleteDependents):
		propagation = metav1.DeletePropagationForeground
	}
	return func(ctx context.Context) error {
		// The subject may have adopted it meanwhile.
		version := &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
		return c.delete(ctx, object.KeyOf(obj), metav1.DeleteOptions{PropagationPolicy: &propagation, Preconditions: version})
	}, nil
}

func unblock(refs []metav1.OwnerReference) (changed bool) {
	for i, ref := range refs {
		if ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion {
			refs[i].BlockOwnerDeletion, changed = new(false), true
		}
	}
	return changed
}

// ownerChore lets a terminating owner go once its dependents are dealt with.
func (c *Cluster) ownerChore(obj *unstructured.Unstructured, graph ownership) chore {
	dependents := graph[obj.GetUID()]
	// One that does not block is still told to go before its owner does.
	outstanding := func(d dependent) bool {
		return d.blocks || !isTerminating(d.Unstructured) && (obj.GetNamespace() == "" || obj.GetNamespace() == d.GetNamespace())
	}
	switch state := stateOf(obj); {
	case state == ownerOrphans && len(dependents) == 0:
		return c.dropFinalizer(obj, metav1.FinalizerOrphanDependents)
	case state == ownerWaits && !slices.ContainsFunc(dependents, outstanding):
		return c.dropFinalizer(obj, metav1.FinalizerDeleteDependents)
	}
	return nil
}

func (c *Cluster) stateOfOwner(ctx context.Context, obj *unstructured.Unstructured, ref metav1.OwnerReference) (ownerState, error) {
	if c.mirror.sawDeleted(ref.UID) {
		return ownerGone, nil
	}
	key := ownerKey(obj, ref.APIVersion, ref.Kind, ref.Name)
	r, err := c.kinds.get(key.GroupKind())
	if err != nil || r.Namespaced && key.Namespace == "" {
		return ownerStays, nil // Kubernetes never collects by a reference that it cannot follow.
	}
	key.Namespace = r.namespace(key.Namespace)
	owner := c.mirror.get(key)
	if owner == nil || owner.GetUID() != ref.UID {
		// The mirror may have the dependent before its owner.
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

// dropFinalizer is nil if obj lacks the finalizer.
func (c *Cluster) dropFinalizer(obj *unstructured.Unstructured, finalizer string) chore {
	finalizers := obj.GetFinalizers()
	i := slices.Index(finalizers, finalizer)
	if i < 0 {
		return nil
	}
	return func(ctx context.Context) error {
		return c.setMetadata(ctx, obj, "finalizers", slices.Delete(finalizers, i, i+1))
	}
}
