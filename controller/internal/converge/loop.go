// Package converge runs reconcilers so that no trigger is lost and no write
// rests on a stale cache. It knows nothing of API keys.
package converge

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	workers    = 4
	firstRetry = 10 * time.Millisecond
	// The default cap of 1,000 s could leave a revoked key live long after an outage ended.
	longestRetry = 5 * time.Second
)

// Loop keeps one kind of object in step with what it depends on.
type Loop struct {
	// Name labels the loop's logs and metrics.
	Name string
	// Sync handles one object, which may no longer exist.
	Sync Sync
	// Triggers cover every kind that Sync reads or writes.
	Triggers []Trigger
}

// Trigger says which objects to sync when one of some kind changes.
type Trigger struct {
	// Kind is an empty object of the watched kind.
	Kind client.Object
	// Names maps the changed object to names. It runs in the event handler,
	// which cannot retry, so it is given nothing to look anything up with.
	// Default: the object's own name.
	Names func(client.Object) []types.NamespacedName
	// FanOut maps each of those names to the objects to sync. It runs from the
	// queue, and is retried until it succeeds. Default: the name itself.
	FanOut func(context.Context, client.Reader, types.NamespacedName) ([]types.NamespacedName, error)
}

// item is an object to sync or, with a trigger, a name to fan out from.
type item struct {
	name    types.NamespacedName
	trigger *Trigger
}

// AddTo adds the loop to a manager.
func (l Loop) AddTo(ctx context.Context, mgr manager.Manager) error {
	r := &reconciler{sync: l.Sync, client: mgr.GetClient(), live: mgr.GetAPIReader()}
	b := builder.TypedControllerManagedBy[item](mgr).
		Named(l.Name).
		WithOptions(controller.TypedOptions[item]{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[item](firstRetry, longestRetry),
		}).
		WatchesRawSource(source.TypedFunc[item](r.keepQueue))
	for _, trigger := range l.Triggers {
		// Asking now reports a missing CRD at once, and keeps a standby replica's cache warm.
		if _, err := mgr.GetCache().GetInformer(ctx, trigger.Kind); err != nil {
			return fmt.Errorf("watching %T: %w", trigger.Kind, err)
		}
		b = b.Watches(trigger.Kind, handler.TypedEnqueueRequestsFromMapFunc(trigger.items))
	}
	return b.Complete(r)
}

func (t *Trigger) items(_ context.Context, changed client.Object) []item {
	names := []types.NamespacedName{client.ObjectKeyFromObject(changed)}
	if t.Names != nil {
		names = t.Names(changed)
	}
	items := make([]item, len(names))
	for i, name := range names {
		items[i].name = name
		if t.FanOut != nil {
			items[i].trigger = t
		}
	}
	return items
}

type reconciler struct {
	sync   Sync
	client client.Client
	live   client.Reader
	queue  workqueue.TypedRateLimitingInterface[item]
}

// keepQueue is a source, and so runs before any worker.
func (r *reconciler) keepQueue(_ context.Context, queue workqueue.TypedRateLimitingInterface[item]) error {
	r.queue = queue
	return nil
}

func (r *reconciler) Reconcile(ctx context.Context, it item) (reconcile.Result, error) {
	var result reconcile.Result
	var err error
	if it.trigger != nil {
		err = r.fanOut(ctx, it)
	} else {
		ctx = log.IntoContext(ctx, log.FromContext(ctx, "for", it.name.String()))
		result.RequeueAfter, err = r.pass(ctx, it.name)
	}
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("%s: %w", it.name, err)
	}
	return result, nil
}

func (r *reconciler) fanOut(ctx context.Context, it item) error {
	dependents, err := it.trigger.FanOut(ctx, r.client, it.name)
	if err != nil {
		return fmt.Errorf("finding what depends on this %T: %w", it.trigger.Kind, err)
	}
	for _, name := range dependents {
		r.queue.Add(item{name: name})
	}
	return nil
}
