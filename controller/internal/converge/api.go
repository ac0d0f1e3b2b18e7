package converge

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

var errWouldWrite = errors.New("a write is due")

// API is the cluster as one call of a [Sync] sees it: either the cache, which
// refuses writes, or the API server.
type API struct {
	client.Reader
	writer client.Client
}

// Cached reports whether reads come from the cache, and so can use its indexes.
func (a *API) Cached() bool { return a.writer == nil }

// Create creates obj.
func (a *API) Create(ctx context.Context, obj client.Object) error {
	return a.write(ctx, "create", obj, func() error { return a.writer.Create(ctx, obj) })
}

// Update replaces obj, unless it has changed since it was read.
func (a *API) Update(ctx context.Context, obj client.Object) error {
	return a.write(ctx, "update", obj, func() error { return a.writer.Update(ctx, obj) })
}

// UpdateStatus replaces the status of obj, unless it has changed since it was read.
func (a *API) UpdateStatus(ctx context.Context, obj client.Object) error {
	return a.write(ctx, "update status", obj, func() error { return a.writer.Status().Update(ctx, obj) })
}

// Delete deletes obj, unless it has changed since it was read or is already going.
func (a *API) Delete(ctx context.Context, obj client.Object) error {
	if Deleting(obj) {
		return nil
	}
	asRead := client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	return a.write(ctx, "delete", obj, func() error { return client.IgnoreNotFound(a.writer.Delete(ctx, obj, asRead)) })
}

func (a *API) write(ctx context.Context, verb string, obj client.Object, send func() error) error {
	if a.Cached() {
		return errWouldWrite
	}
	kind, name := reflect.TypeOf(obj).Elem().Name(), client.ObjectKeyFromObject(obj).String()
	if err := send(); err != nil {
		return fmt.Errorf("%s %s %s: %w", verb, kind, name, err)
	}
	log.FromContext(ctx).Info("Wrote", "verb", verb, "kind", kind, "name", name)
	return nil
}

// Deleting reports whether obj waits only for its finalizers.
func Deleting(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }

// Find returns the named object, or nil if there is none.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, r client.Reader, name types.NamespacedName) (*T, error) {
	// References are free text. One that no object could have would fail on every retry.
	if len(validation.IsDNS1123Label(name.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(name.Name)) > 0 {
		return nil, nil
	}
	obj := new(T)
	if err := r.Get(ctx, name, P(obj)); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}
