package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// outagePatience is how long Sync waits for a cluster that is not bare: it outlasts a node's restart.
	outagePatience = 90 * time.Second
	// inventoryPatience is how long a kind may take over its first list there.
	inventoryPatience = time.Minute
)

// persist calls try until it succeeds or patience runs out. A bare server that fails is dead, and gets one try.
func (c *Cluster) persist(ctx context.Context, patience time.Duration, try func() error) error {
	for until := time.Now().Add(patience); ; {
		err := try()
		if err == nil || c.site.isBare() || errors.Is(err, errClosed) || time.Now().After(until) || sleep(ctx, lastRetry) != nil {
			return err
		}
	}
}

// isAddOnsFailure picks the refusal to list a kind that an add-on serves or converts.
func isAddOnsFailure(kind schema.GroupKind, err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsTooManyRequests(err) && (!(object.Key{Group: kind.Group}).IsBuiltIn() || apierrors.IsServiceUnavailable(err))
}

// awaitListable waits for the first lists, and stops mirroring the kinds that will not give one.
func (m *mirror) awaitListable(ctx context.Context) (err error) {
	limited, cancel := context.WithTimeout(ctx, inventoryPatience)
	defer cancel()
	_ = m.await(limited, func() bool { // What is not listed by then is dealt with below.
		return !slices.ContainsFunc(slices.Collect(maps.Values(m.feeds)), func(f *feed) bool { return !f.listed && f.failures < listPatience })
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	m.inTurn(func() {
		for kind, f := range m.feeds {
			if f.listed {
				continue
			}
			why := f.err
			if why == nil {
				why = limited.Err()
			}
			why = fmt.Errorf("list %s: %w", f.GroupResource(), why)
			if kind == namespaceKind || kind == crdKind {
				err = why
			}
			m.kinds.setUnlisted(f.Resource, why)
			m.dropFeed(f.Resource, 0)
		}
	})
	return err
}

func (k *kinds) setUnlisted(r Resource, why error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byKind[r.groupKind()] = served{Resource: r, versions: k.byKind[r.groupKind()].versions, unlisted: why}
}

func (k *kinds) whyUnlisted(kind schema.GroupKind) error {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.byKind[kind].unlisted
}

func (k *kinds) anyForbidden() bool {
	return slices.ContainsFunc(k.all(), func(s served) bool { return s.Namespaced && apierrors.IsForbidden(s.unlisted) })
}
