package apply

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Install applies scaffolding: objects that, with all that they own, stay out
// of Snapshot and Subscribe. One that exists already keeps the role that it has.
//
// remove, which is never nil, deletes what Install created and waits until that
// and its dependents are gone, finalizers and grace periods honoured. It leaves
// Namespaces and CRDs, which may hold state. Reset removes whatever is left.
func (w *Writer) Install(ctx context.Context, all []*unstructured.Unstructured) (remove func(context.Context) error, err error) {
	var created []object.Key
	remove = func(ctx context.Context) error { return w.uninstall(ctx, created) }
	if err := w.Mirror.Sync(ctx); err != nil {
		return remove, err
	}
	ordered := slices.Clone(all)
	slices.SortStableFunc(ordered, func(a, b *unstructured.Unstructured) int { return installRank(a) - installRank(b) })
	for _, obj := range ordered {
		key := object.KeyOf(obj)
		r, err := w.resourceFor(ctx, obj.GroupVersionKind())
		if err == nil {
			key.Namespace = r.Namespace(key.Namespace)
			if key.Namespace != "" {
				w.Mirror.Plan(object.Key{Kind: catalog.NamespaceKind.Kind, Name: key.Namespace})
			}
			if key.GroupKind() != catalog.CRDKind && w.Mirror.Plan(key) && key.GroupKind() != catalog.NamespaceKind {
				created = append(created, key)
			}
			err = w.Apply(ctx, obj)
		}
		if err != nil {
			return remove, fmt.Errorf("install %s: %w", key, err)
		}
	}
	return remove, w.Mirror.Sync(ctx)
}

// installRank puts last what runs, so that it finds its account, rights and configuration.
func installRank(obj *unstructured.Unstructured) int {
	switch key := object.KeyOf(obj); {
	case key.GroupKind() == catalog.NamespaceKind || key.GroupKind() == catalog.CRDKind:
		return 0
	case !mirror.RunsSoftware(key):
		return 1
	}
	return 2
}

func (w *Writer) uninstall(ctx context.Context, keys []object.Key) error {
	if err := w.Mirror.Sync(ctx); err != nil {
		return err
	}
	// What runs goes first, so that it keeps its rights while it shuts down.
	for _, runs := range []bool{true, false} {
		doomed := map[types.UID]bool{}
		stage := slices.DeleteFunc(w.Mirror.Scaffolding(), func(obj *unstructured.Unstructured) bool {
			return !slices.Contains(keys, object.KeyOf(obj)) || mirror.RunsSoftware(object.KeyOf(obj)) != runs
		})
		for _, obj := range stage {
			doomed[obj.GetUID()] = true
		}
		if err := w.Poll(ctx, "the installed objects to go", func() (bool, error) { return w.takeDown(ctx, doomed) }); err != nil {
			return err
		}
	}
	return nil
}

// takeDown deletes the doomed and, as their owners go, their dependents, which spares the wait for the garbage collector.
func (w *Writer) takeDown(ctx context.Context, doomed map[types.UID]bool) (gone bool, err error) {
	all := w.Mirror.Scaffolding()
	for grown := true; grown; {
		grown = false
		for _, obj := range all {
			if !doomed[obj.GetUID()] && slices.ContainsFunc(object.OwnerUIDs(obj), func(uid types.UID) bool { return doomed[uid] }) {
				doomed[obj.GetUID()], grown = true, true
			}
		}
	}
	all = slices.DeleteFunc(all, func(obj *unstructured.Unstructured) bool { return !doomed[obj.GetUID()] })
	return len(all) == 0, api.ForEach(ctx, api.Ownerless(all), func(ctx context.Context, obj *unstructured.Unstructured) error {
		if object.IsTerminating(obj) {
			return nil
		}
		err := w.DeleteExactly(ctx, obj, metav1.DeletePropagationBackground)
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return err
	})
}
