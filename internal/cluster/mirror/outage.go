package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	// outagePatience is how long Sync waits for a cluster that is not bare: it outlasts a node's restart.
	outagePatience = 90 * time.Second
	// inventoryPatience is how long a kind may take over its first list there.
	inventoryPatience = time.Minute
)

// Persist calls try until it succeeds or patience runs out. A bare server that fails is dead, and gets one try.
func (m *Mirror) Persist(ctx context.Context, patience time.Duration, try func() error) error {
	for until := time.Now().Add(patience); ; {
		err := try()
		if err == nil || m.ledger.site.IsBare() || errors.Is(err, errClosed) || time.Now().After(until) || proc.Sleep(ctx, lastRetry) != nil {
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
func (m *Mirror) awaitListable(ctx context.Context) (err error) {
	limited, cancel := context.WithTimeout(ctx, inventoryPatience)
	defer cancel()
	_ = m.Await(limited, func() bool { // What is not listed by then is dealt with below.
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
			if kind == catalog.NamespaceKind || kind == catalog.CRDKind {
				err = why
			}
			m.kinds.SetUnlisted(f.Resource, why)
			m.dropFeed(f.Resource, 0)
		}
	})
	return err
}
