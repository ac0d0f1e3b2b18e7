// Package gc does the controller manager's part in deletion, where there is none.
package gc

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// refusalRetry spaces out attempts that the server refuses, as it does while a webhook is down.
	refusalRetry = 250 * time.Millisecond
	// maxRounds ends a contest with a controller that keeps making garbage. The next call goes on.
	maxRounds = 100
)

// Collector does the controller manager's part in deletion. It remembers when there was last nothing to do.
type Collector struct {
	*api.Client
	mu        sync.Mutex
	settledAt uint64             // The mirror's change count.
	retryAt   time.Time          // Set if something was refused then.
	due       map[task]time.Time // On a full cluster, what its controllers had to do then, and since when.
}

// New returns a collector for one server.
func New(through *api.Client) *Collector { return &Collector{Client: through} }

// write is one write that a controller manager would make.
type write func(context.Context) error

// Collect syncs, and then does the work of the garbage collector, the namespace
// controller and the volume protection controllers until none is left. A write
// that the server refuses is no error: a later call tries it again.
//
// A full cluster has those controllers, so there Collect only syncs, and reports
// a change for as long as they or the kubelet plainly have work due.
func (c *Collector) Collect(ctx context.Context) (changed bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Site.Full {
		return c.workIsDue(ctx)
	}
	for range maxRounds {
		if err := c.Mirror.Sync(ctx); err != nil {
			return changed, err
		}
		count := c.Mirror.ChangeCount()
		if count == c.settledAt && (c.retryAt.IsZero() || c.Now().Before(c.retryAt)) {
			break
		}
		wrote, refused, err := c.collectOnce(ctx)
		changed = changed || wrote
		if err != nil {
			return changed, err
		}
		c.settledAt, c.retryAt = count, time.Time{}
		if refused {
			c.retryAt = c.Now().Add(refusalRetry)
		}
	}
	return changed, nil
}

func (c *Collector) collectOnce(ctx context.Context) (wrote, refused bool, err error) {
	all := c.Mirror.Remains()
	for _, crd := range c.Mirror.OfKind(catalog.CRDKind) {
		if c.Mirror.IsRunsCRD(crd) {
			all = append(all, crd)
		}
	}
	graph := newOwnership(all)
	for _, obj := range all {
		do, err := c.nextWrite(ctx, obj, all, graph)
		if do != nil {
			err = do(ctx)
			wrote = wrote || err == nil
		}
		if _, answered := errors.AsType[*apierrors.StatusError](err); answered || errors.Is(err, catalog.ErrUnknownKind) {
			refused = true
		} else if err != nil {
			return wrote, refused, err
		}
	}
	return wrote, refused, nil
}

// nextWrite returns the next thing to do to obj, if any.
func (c *Collector) nextWrite(ctx context.Context, obj *unstructured.Unstructured, all []*unstructured.Unstructured, graph ownership) (write, error) {
	if do, err := c.dependentWrite(ctx, obj, graph); do != nil || err != nil {
		return do, err
	}
	if !object.IsTerminating(obj) {
		return c.contentWrite(obj), nil
	}
	if do, err := c.ownerWrite(ctx, obj, graph); do != nil || err != nil {
		return do, err
	}
	switch obj.GroupVersionKind().GroupKind() {
	case catalog.NamespaceKind:
		return c.namespaceWrite(obj, all), nil
	case catalog.ClaimKind, catalog.VolumeKind:
		return c.protectionWrite(obj), nil
	}
	return nil, nil
}
