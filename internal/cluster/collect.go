package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// refusalRetry spaces out attempts that the server refuses, as it does while a webhook is down.
	refusalRetry = 250 * time.Millisecond
	// maxPasses ends a contest with a subject that keeps making garbage. The next call goes on.
	maxPasses = 100
)

// collector remembers when there was last nothing to do.
type collector struct {
	mu        sync.Mutex
	settledAt uint64             // The mirror's change count.
	retryAt   time.Time          // Set if something was refused then.
	due       map[task]time.Time // On a full cluster, what its controllers had to do then, and since when.
}

// chore is one write that a controller manager would make.
type chore func(context.Context) error

// Collect syncs, and then does the work of the garbage collector, the namespace
// controller and the volume protection controllers until none is left. A write
// that the server refuses is no error: a later call tries it again.
//
// A full cluster has those controllers, so there Collect only syncs, and reports
// a change for as long as they or the kubelet plainly have work due.
func (c *Cluster) Collect(ctx context.Context) (changed bool, err error) {
	state := &c.collector
	state.mu.Lock()
	defer state.mu.Unlock()
	if c.site.Full {
		return c.workIsDue(ctx)
	}
	for range maxPasses {
		if err := c.Sync(ctx); err != nil {
			return changed, err
		}
		count := c.mirror.changeCount()
		if count == state.settledAt && (state.retryAt.IsZero() || time.Now().Before(state.retryAt)) {
			break
		}
		wrote, refused, err := c.collectOnce(ctx)
		changed = changed || wrote
		if err != nil {
			return changed, err
		}
		state.settledAt, state.retryAt = count, time.Time{}
		if refused {
			state.retryAt = time.Now().Add(refusalRetry)
		}
	}
	return changed, nil
}

func (c *Cluster) collectOnce(ctx context.Context) (wrote, refused bool, err error) {
	all := c.mirror.remains()
	for _, crd := range c.mirror.ofKind(crdKind) {
		if c.mirror.isRunsCRD(crd) {
			all = append(all, crd)
		}
	}
	graph := newOwnership(all)
	for _, obj := range all {
		do, err := c.choreFor(ctx, obj, all, graph)
		if do != nil {
			err = do(ctx)
			wrote = wrote || err == nil
		}
		if _, answered := errors.AsType[*apierrors.StatusError](err); answered || errors.Is(err, ErrUnknownKind) {
			refused = true
		} else if err != nil {
			return wrote, refused, err
		}
	}
	return wrote, refused, nil
}

// choreFor returns the next thing to do to obj, if any.
func (c *Cluster) choreFor(ctx context.Context, obj *unstructured.Unstructured, all []*unstructured.Unstructured, graph ownership) (chore, error) {
	if do, err := c.dependentChore(ctx, obj, graph); do != nil || err != nil {
		return do, err
	}
	if !isTerminating(obj) {
		return c.contentChore(obj), nil
	}
	if do, err := c.ownerChore(ctx, obj, graph); do != nil || err != nil {
		return do, err
	}
	switch obj.GroupVersionKind().GroupKind() {
	case namespaceKind:
		return c.namespaceChore(obj, all), nil
	case claimKind, volumeKind:
		return c.protectionChore(obj), nil
	}
	return nil, nil
}
