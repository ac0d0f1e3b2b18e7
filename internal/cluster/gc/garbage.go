package gc

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// dependentWrite deletes an object that has no owner left, or drops the references that no longer count.
func (c *Collector) dependentWrite(ctx context.Context, obj *unstructured.Unstructured, graph ownership) (write, error) {
	refs := obj.GetOwnerReferences()
	byState := map[ownerState][]metav1.OwnerReference{}
	var notOrphaned []metav1.OwnerReference
	for _, ref := range refs {
		state, err := c.stateOfOwner(ctx, obj, ref)
		if err != nil {
			return nil, err
		}
		byState[state] = append(byState[state], ref)
		if state != ownerOrphans && !graph.orphaning[ref.UID] {
			notOrphaned = append(notOrphaned, ref)
		}
	}
	keep := func(refs []metav1.OwnerReference) write {
		return func(ctx context.Context) error { return c.SetMetadata(ctx, obj, "ownerReferences", refs) }
	}
	switch {
	case len(notOrphaned) < len(refs):
		return keep(notOrphaned), nil
	case len(byState[ownerUnknown]) > 0: // One such reference keeps Kubernetes from acting on any other.
		return nil, nil
	case len(byState[ownerStays]) == len(refs) || object.IsTerminating(obj):
		return nil, nil
	case len(byState[ownerStays]) > 0:
		return keep(byState[ownerStays]), nil
	}

	propagation := metav1.DeletePropagationBackground
	switch dependents := graph.dependents[obj.GetUID()]; {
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
		// The controller may have adopted it meanwhile.
		version := &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
		return c.Delete(ctx, object.KeyOf(obj), metav1.DeleteOptions{PropagationPolicy: &propagation, Preconditions: version})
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

// ownerWrite lets a terminating owner go once its dependents are dealt with.
func (c *Collector) ownerWrite(ctx context.Context, obj *unstructured.Unstructured, graph ownership) (write, error) {
	dependents := graph.dependents[obj.GetUID()]
	switch state := stateOf(obj); {
	case state == ownerOrphans && len(dependents) == 0:
		return c.dropFinalizer(obj, metav1.FinalizerOrphanDependents), nil
	case state != ownerWaits:
		return nil, nil
	}
	for _, d := range dependents {
		// One that does not block is still told to go before its owner does.
		if do, err := c.dependentWrite(ctx, d.Unstructured, graph); d.blocks || do != nil || err != nil {
			return nil, err
		}
	}
	return c.dropFinalizer(obj, metav1.FinalizerDeleteDependents), nil
}

// dropFinalizer is nil if obj lacks the finalizer.
func (c *Collector) dropFinalizer(obj *unstructured.Unstructured, finalizer string) write {
	finalizers := obj.GetFinalizers()
	i := slices.Index(finalizers, finalizer)
	if i < 0 {
		return nil
	}
	return func(ctx context.Context) error {
		return c.SetMetadata(ctx, obj, "finalizers", slices.Delete(finalizers, i, i+1))
	}
}
