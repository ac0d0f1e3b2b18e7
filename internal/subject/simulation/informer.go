package simulation

import (
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

type registration = toolscache.ResourceEventHandlerRegistration

// guardedInformer notes when its handlers run, and catches their panics.
type guardedInformer struct {
	cache.Informer
	life *life
}

func (i guardedInformer) AddEventHandler(handler toolscache.ResourceEventHandler) (registration, error) {
	return i.Informer.AddEventHandler(guardedHandler{handler, i.life})
}

func (i guardedInformer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (registration, error) {
	return i.Informer.AddEventHandlerWithResyncPeriod(guardedHandler{handler, i.life}, period)
}

func (i guardedInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (registration, error) {
	return i.Informer.AddEventHandlerWithOptions(guardedHandler{handler, i.life}, options)
}

type guardedHandler struct {
	inner toolscache.ResourceEventHandler
	life  *life
}

func (h guardedHandler) OnAdd(obj any, initial bool) { h.run(func() { h.inner.OnAdd(obj, initial) }) }
func (h guardedHandler) OnUpdate(before, after any) {
	h.run(func() { h.inner.OnUpdate(before, after) })
}
func (h guardedHandler) OnDelete(obj any) { h.run(func() { h.inner.OnDelete(obj) }) }

func (h guardedHandler) run(handle func()) {
	h.life.handling.Add(1)
	defer h.life.handling.Add(-1)
	defer h.life.catch()
	handle()
}
