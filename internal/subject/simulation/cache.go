package simulation

import (
	"context"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// watchedCache is the manager's real cache, with its lookups recorded and open to faults.
type watchedCache struct {
	cache.Cache
	life   *life
	scheme *runtime.Scheme
}

func (c watchedCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	return c.lookUp(ctx, "get", obj, key, func() error { return c.Cache.Get(ctx, key, obj, options...) })
}

func (c watchedCache) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	key := client.ObjectKey{Namespace: new(client.ListOptions).ApplyOptions(options).Namespace}
	return c.lookUp(ctx, "list", list, key, func() error { return c.Cache.List(ctx, list, options...) })
}

func (c watchedCache) lookUp(ctx context.Context, verb string, obj runtime.Object, key client.ObjectKey, read func() error) error {
	l := c.life
	kind, err := apiutil.GVKForObject(obj, c.scheme)
	if err != nil || l.dead.Load() {
		return read()
	}
	if verb == "list" {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	call := inject.Call{
		Verb: verb, Origin: l.origin(ctx),
		Object: object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name},
	}
	if err = l.strike(call); err == nil {
		err = read()
	}
	if !call.Object.IsBookkeeping() && !l.dead.Load() {
		l.world.markBusy()
		l.recordSome(trace.Event{
			Type: trace.Request, Actor: trace.ByController, Verb: verb, Object: call.Object, Code: codeOf(err), Origin: string(call.Origin), By: reconcileIn(ctx),
		})
	}
	return err
}

// origin goes by what is running when the context does not tell, as after context.TODO().
func (l *life) origin(ctx context.Context) chaos.Origin {
	if !isReconcile(ctx) && l.handling.Load() > 0 {
		return chaos.FromHandler
	}
	return chaos.FromReconcile
}

func (l *life) strike(call inject.Call) (err error) {
	if !l.Faults.Active() {
		return nil
	}
	l.world.outside(func() {
		if fault, struck := l.Faults.Strike(call); struck {
			code := fault.StatusCode()
			resource := schema.GroupResource{Group: call.Object.Group, Resource: call.Object.Kind}
			failure := apierrors.NewGenericServerResponse(code, call.Verb, resource, call.Object.Name, "", 0, false)
			failure.ErrStatus.Message = "cached " + call.String() + " failed: injected by reconverge"
			err = failure
		}
	})
	return err
}

func codeOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	if status, ok := err.(apierrors.APIStatus); ok {
		return int(status.Status().Code)
	}
	return http.StatusInternalServerError
}

func (c watchedCache) IndexField(ctx context.Context, obj client.Object, field string, values client.IndexerFunc) error {
	return c.Cache.IndexField(ctx, obj, field, func(obj client.Object) []string {
		defer c.life.catch()
		return values(obj)
	})
}

func (c watchedCache) GetInformer(ctx context.Context, obj client.Object, options ...cache.InformerGetOption) (cache.Informer, error) {
	return c.guard(c.Cache.GetInformer(ctx, obj, options...))
}

func (c watchedCache) GetInformerForKind(ctx context.Context, kind schema.GroupVersionKind, options ...cache.InformerGetOption) (cache.Informer, error) {
	return c.guard(c.Cache.GetInformerForKind(ctx, kind, options...))
}

func (c watchedCache) guard(informer cache.Informer, err error) (cache.Informer, error) {
	if err != nil {
		return nil, err
	}
	return guardedInformer{informer, c.life}, nil
}
