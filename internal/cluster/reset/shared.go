package reset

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

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

// controllerPatience is how long the namespace controller gets for a namespace that it has begun on.
const controllerPatience = 20 * time.Second

// resetShared is Reset for a cluster in which others are at work. It goes round until nothing of the run is left.
func (c *Cleaner) resetShared(ctx context.Context) error {
	began := time.Now()
	c.Mirror.Recheck(schema.GroupKind{}) // Not every writer tells of its writes.
	var failure error
	for delay := api.Retries().DelayFunc(); ; {
		err := c.resetSharedOnce(ctx, failure != nil, time.Since(began) > controllerPatience)
		if err == nil && c.IsClean() {
			return nil
		}
		if ctx.Err() == nil {
			failure = err
		}
		if proc.Sleep(ctx, delay()) != nil {
			break
		}
	}
	left := append(c.Mirror.Remains(), c.Mirror.Missing()...)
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

func (c *Cleaner) resetSharedOnce(ctx context.Context, failedBefore, overdue bool) error {
	if err := c.disableConversion(ctx, failedBefore); err != nil {
		return err
	}
	if err := c.Mirror.Sync(ctx); err != nil {
		return err
	}
	var admission, ordinary, namespaces []*unstructured.Unstructured
	for _, obj := range c.Mirror.Remains() {
		switch key := object.KeyOf(obj); {
		case key.Group == "admissionregistration.k8s.io":
			admission = append(admission, obj)
		case key.GroupKind() == catalog.NamespaceKind && c.Mirror.Original(key) == nil:
			namespaces = append(namespaces, obj)
		case !c.goesWithNamespace(key):
			ordinary = append(ordinary, obj)
		}
	}
	if first := api.Ownerless(ordinary); len(first) > 0 { // There is none in a cycle.
		ordinary = first
	}
	err := errors.Join(api.ForEach(ctx, admission, c.evict), api.ForEach(ctx, ordinary, c.evict), c.Mirror.Sync(ctx))
	return errors.Join(err, c.removeNamespaces(ctx, namespaces, overdue), api.ForEach(ctx, c.Mirror.Missing(), c.recreate), c.Mirror.Sync(ctx))
}

func (c *Cleaner) goesWithNamespace(key object.Key) bool {
	namespace := c.Mirror.Get(object.Key{Kind: catalog.NamespaceKind.Kind, Name: key.Namespace})
	return mirror.IsNamespaceDefault(key) && namespace != nil && c.Mirror.IsRemoved(namespace) && !object.IsTerminating(namespace)
}

// evict restores or removes an object. It takes off only the finalizers that nobody is left to take off.
func (c *Cleaner) evict(ctx context.Context, obj *unstructured.Unstructured) (err error) {
	key := object.KeyOf(obj)
	if c.Mirror.Original(key) != nil {
		return c.revert(ctx, obj)
	}
	if kept := c.Mirror.OthersFinalizers(obj); len(kept) < len(obj.GetFinalizers()) {
		err = c.SetMetadata(ctx, obj, "finalizers", kept)
	}
	if grace := obj.GetDeletionGracePeriodSeconds(); err == nil && (!object.IsTerminating(obj) || grace != nil && *grace > 0) {
		propagation := metav1.DeletePropagationBackground
		if c.Site.Borrowed && c.Site.Full && c.Mirror.HasAdopted(obj) {
			propagation = metav1.DeletePropagationOrphan
		}
		err = c.DeleteNow(ctx, obj, propagation)
	}
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("remove %s: %w", key, err)
	}
	return nil
}

// removeNamespaces takes each empty namespace a step further. The namespace controller waits 5 s, and then deletes
// content by the namespace's name, which by then may be the next run's. It ignores a namespace without its finalizer,
// so that comes off first; the first deletion then only shuts the namespace, and the second removes it.
func (c *Cleaner) removeNamespaces(ctx context.Context, namespaces []*unstructured.Unstructured, overdue bool) error {
	remains := c.Mirror.Remains()
	return api.ForEach(ctx, namespaces, func(ctx context.Context, namespace *unstructured.Unstructured) (err error) {
		if slices.ContainsFunc(remains, func(obj *unstructured.Unstructured) bool {
			return obj.GetNamespace() == namespace.GetName() && !c.goesWithNamespace(object.KeyOf(obj))
		}) {
			return nil
		}
		finalizers, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
		rest := slices.DeleteFunc(slices.Clone(finalizers), func(name string) bool { return name == api.ContentFinalizer || !c.Site.Borrowed })
		// Where a kind may not be listed, only the controller can tell that a namespace is empty.
		controllers := c.Site.Full && (c.Kinds.AnyForbidden() || object.IsTerminating(namespace) && !overdue)
		switch {
		case len(rest) < len(finalizers) && !controllers:
			err = errors.Join(c.DeleteEvents(ctx, namespace.GetName()), c.FinalizeNamespace(ctx, namespace, rest))
		case !object.IsTerminating(namespace):
			err = c.evict(ctx, namespace)
			c.Mirror.Recheck(schema.GroupKind{}) // Whatever got in before it shut.
		case len(c.Mirror.OthersFinalizers(namespace)) < len(namespace.GetFinalizers()):
			err = c.evict(ctx, namespace)
		case len(finalizers) == 0:
			err = c.DeleteNow(ctx, namespace, metav1.DeletePropagationBackground)
		}
		if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
			return nil
		}
		return err
	})
}
