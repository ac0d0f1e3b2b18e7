package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// controllerPatience is how long the namespace controller gets for a namespace that it has begun on.
const controllerPatience = 20 * time.Second

// sweep is Reset for a cluster in which others are at work. It goes round until nothing of the run is left.
func (c *Cluster) sweep(ctx context.Context) error {
	began := time.Now()
	c.writes.add(object.Key{}.GroupKind(), written{unknown: true}) // Not every writer tells of its writes.
	var failure error
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		err := c.sweepOnce(ctx, failure != nil, time.Since(began) > controllerPatience)
		if err == nil && c.isClean() {
			return nil
		}
		if ctx.Err() == nil {
			failure = err
		}
		if sleep(ctx, delay) != nil {
			break
		}
	}
	left := append(c.mirror.remains(), c.mirror.missing()...)
	if len(left) == 0 {
		return errors.Join(failure, ctx.Err())
	}
	// A namespace stays because of what is in it.
	obj := left[max(0, slices.IndexFunc(left, func(obj *unstructured.Unstructured) bool { return len(obj.GetFinalizers()) > 0 }))]
	what := object.KeyOf(obj).String()
	if held := obj.GetFinalizers(); len(held) > 0 {
		what += ", which waits for " + strings.Join(held, " and ")
	}
	return errors.Join(fmt.Errorf("%d of the run's objects would not go, such as %s", len(left), what), failure)
}

func (c *Cluster) sweepOnce(ctx context.Context, failedBefore, overdue bool) error {
	if err := c.disableConversion(ctx, failedBefore); err != nil {
		return err
	}
	if err := c.Sync(ctx); err != nil {
		return err
	}
	var admission, ordinary, namespaces []*unstructured.Unstructured
	for _, obj := range c.mirror.remains() {
		switch key := object.KeyOf(obj); {
		case key.Group == "admissionregistration.k8s.io":
			admission = append(admission, obj)
		case key.GroupKind() == namespaceKind && c.mirror.original(key) == nil:
			namespaces = append(namespaces, obj)
		case !c.goesWithNamespace(key):
			ordinary = append(ordinary, obj)
		}
	}
	if first := ownerless(ordinary); len(first) > 0 { // There is none in a cycle.
		ordinary = first
	}
	err := errors.Join(forEach(ctx, admission, c.evict), forEach(ctx, ordinary, c.evict), c.Sync(ctx))
	return errors.Join(err, c.removeNamespaces(ctx, namespaces, overdue), forEach(ctx, c.mirror.missing(), c.recreate), c.Sync(ctx))
}

func (c *Cluster) goesWithNamespace(key object.Key) bool {
	namespace := c.mirror.get(object.Key{Kind: namespaceKind.Kind, Name: key.Namespace})
	return isFurniture(key) && namespace != nil && c.mirror.roleOf(namespace).isRemoved() && !isTerminating(namespace)
}

// evict restores or removes an object. It takes off only the finalizers that nobody is left to take off.
func (c *Cluster) evict(ctx context.Context, obj *unstructured.Unstructured) (err error) {
	key := object.KeyOf(obj)
	if c.mirror.original(key) != nil {
		return c.revert(ctx, obj)
	}
	if kept := c.mirror.othersFinalizers(obj); len(kept) < len(obj.GetFinalizers()) {
		err = c.setMetadata(ctx, obj, "finalizers", kept)
	}
	if grace := obj.GetDeletionGracePeriodSeconds(); err == nil && (!isTerminating(obj) || grace != nil && *grace > 0) {
		propagation := metav1.DeletePropagationBackground
		if c.site.Borrowed && c.site.Full && c.mirror.hasAdopted(obj) {
			propagation = metav1.DeletePropagationOrphan
		}
		err = c.deleteNow(ctx, obj, propagation)
	}
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("remove %s: %w", key, err)
	}
	return nil
}

// removeNamespaces takes each empty namespace a step further. The namespace controller waits 5 s, and then deletes
// content by the namespace's name, which by then may be the next run's. It ignores a namespace without its finalizer,
// so that comes off first; the first deletion then only shuts the namespace, and the second removes it.
func (c *Cluster) removeNamespaces(ctx context.Context, namespaces []*unstructured.Unstructured, overdue bool) error {
	remains := c.mirror.remains()
	return forEach(ctx, namespaces, func(ctx context.Context, namespace *unstructured.Unstructured) (err error) {
		if slices.ContainsFunc(remains, func(obj *unstructured.Unstructured) bool {
			return obj.GetNamespace() == namespace.GetName() && !c.goesWithNamespace(object.KeyOf(obj))
		}) {
			return nil
		}
		finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
		rest := slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return name == contentFinalizer || !c.site.Borrowed })
		// Where a kind may not be listed, only the controller can tell that a namespace is empty.
		controllers := c.site.Full && (c.kinds.anyForbidden() || isTerminating(namespace) && !overdue)
		switch {
		case len(rest) < len(finalizers) && !controllers:
			err = errors.Join(c.deleteEvents(ctx, namespace.GetName()), c.finalizeNamespace(ctx, namespace, rest))
		case !isTerminating(namespace):
			err = c.evict(ctx, namespace)
			c.writes.add(object.Key{}.GroupKind(), written{unknown: true}) // Whatever got in before it shut.
		case len(c.mirror.othersFinalizers(namespace)) < len(namespace.GetFinalizers()):
			err = c.evict(ctx, namespace)
		case len(finalizers) == 0:
			err = c.deleteNow(ctx, namespace, metav1.DeletePropagationBackground)
		}
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return err
	})
}

// hasAdopted reports whether obj owns someone else's object, which must not go with it.
func (m *mirror) hasAdopted(owner *unstructured.Unstructured) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, ofKind := range m.byKind {
		for key, obj := range ofKind {
			if (owner.GetNamespace() == "" || key.Namespace == owner.GetNamespace()) &&
				m.ledger.roles[obj.GetUID()] == theirs && slices.Contains(ownersOf(obj), owner.GetUID()) {
				return true
			}
		}
	}
	return false
}
