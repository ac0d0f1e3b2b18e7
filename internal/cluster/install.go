package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Install applies scaffolding: objects that, with all that they own, stay out
// of Snapshot and Subscribe. One that exists already keeps the role that it has.
//
// remove, which is never nil, deletes what Install created and waits until that
// and its dependents are gone, finalizers and grace periods honoured. It leaves
// Namespaces and CRDs, which may hold state. Reset removes whatever is left.
func (c *Cluster) Install(ctx context.Context, all []*unstructured.Unstructured) (remove func(context.Context) error, err error) {
	var created []object.Key
	remove = func(ctx context.Context) error { return c.uninstall(ctx, created) }
	if err := c.Sync(ctx); err != nil {
		return remove, err
	}
	ordered := slices.Clone(all)
	slices.SortStableFunc(ordered, func(a, b *unstructured.Unstructured) int { return installRank(a) - installRank(b) })
	for _, obj := range ordered {
		key := object.KeyOf(obj)
		r, err := c.resourceFor(ctx, obj.GroupVersionKind())
		if err == nil {
			key.Namespace = r.namespace(key.Namespace)
			if key.Namespace != "" {
				c.mirror.plan(object.Key{Kind: namespaceKind.Kind, Name: key.Namespace})
			}
			if key.GroupKind() != crdKind && c.mirror.plan(key) && key.GroupKind() != namespaceKind {
				created = append(created, key)
			}
			err = c.Apply(ctx, obj)
		}
		if err != nil {
			return remove, fmt.Errorf("install %s: %w", key, err)
		}
	}
	return remove, c.Sync(ctx)
}

// installRank puts last what runs, so that it finds its account, rights and configuration.
func installRank(obj *unstructured.Unstructured) int {
	switch key := object.KeyOf(obj); {
	case key.GroupKind() == namespaceKind || key.GroupKind() == crdKind:
		return 0
	case !runsSoftware(key):
		return 1
	}
	return 2
}

// Scaffolding returns the mirror's copy of what Install created and what that owns, in key order. Nobody may modify it.
func (c *Cluster) Scaffolding() []*unstructured.Unstructured { return c.mirror.withRole(scaffold) }

func (c *Cluster) uninstall(ctx context.Context, keys []object.Key) error {
	if err := c.Sync(ctx); err != nil {
		return err
	}
	// What runs goes first, so that it keeps its rights while it shuts down.
	for _, runs := range []bool{true, false} {
		doomed := map[types.UID]bool{}
		stage := slices.DeleteFunc(c.Scaffolding(), func(obj *unstructured.Unstructured) bool {
			return !slices.Contains(keys, object.KeyOf(obj)) || runsSoftware(object.KeyOf(obj)) != runs
		})
		for _, obj := range stage {
			doomed[obj.GetUID()] = true
		}
		if err := c.poll(ctx, "the installed objects to go", func() (bool, error) { return c.takeDown(ctx, doomed) }); err != nil {
			return err
		}
	}
	return nil
}

// takeDown deletes the doomed and, as their owners go, their dependents, which spares the wait for the garbage collector.
func (c *Cluster) takeDown(ctx context.Context, doomed map[types.UID]bool) (gone bool, err error) {
	all := c.Scaffolding()
	for grown := true; grown; {
		grown = false
		for _, obj := range all {
			if !doomed[obj.GetUID()] && slices.ContainsFunc(ownersOf(obj), func(uid types.UID) bool { return doomed[uid] }) {
				doomed[obj.GetUID()], grown = true, true
			}
		}
	}
	all = slices.DeleteFunc(all, func(obj *unstructured.Unstructured) bool { return !doomed[obj.GetUID()] })
	return len(all) == 0, forEach(ctx, ownerless(all), func(ctx context.Context, obj *unstructured.Unstructured) error {
		if isTerminating(obj) {
			return nil
		}
		err := c.deleteExactly(ctx, obj, metav1.DeletePropagationBackground)
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return err
	})
}

// ownerless returns the objects that no other among them owns: deleting one of the rest would only have it made again.
func ownerless(all []*unstructured.Unstructured) []*unstructured.Unstructured {
	active := map[types.UID]bool{}
	for _, obj := range all {
		active[obj.GetUID()] = !isTerminating(obj)
	}
	return slices.DeleteFunc(slices.Clone(all), func(obj *unstructured.Unstructured) bool {
		return slices.ContainsFunc(ownersOf(obj), func(uid types.UID) bool { return active[uid] })
	})
}

// plan says that an object is about to be installed, unless it exists. Its watch may be quicker than the reply.
func (m *mirror) plan(key object.Key) (absent bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ledger.deployed = m.ledger.deployed || runsSoftware(key)
	if absent = m.byKind[key.GroupKind()][key] == nil; absent {
		m.ledger.planned[key] = true
	}
	return absent
}
