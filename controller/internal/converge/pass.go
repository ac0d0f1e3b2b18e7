package converge

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// cacheLag is how soon to look again while the cache shows work that is already done.
const cacheLag = 2 * time.Second

// Sync reads what it needs, and writes only what differs from what it should
// be. It returns at the first error. A positive wake asks for another call
// after that time, even if nothing changes.
type Sync func(ctx context.Context, api *API, name types.NamespacedName) (wake time.Duration, err error)

// pass lets the cache say whether there is work, and the API server what the work is.
//
// Sync is first rehearsed on the cache. Most passes end there, with no request
// made. If it tries to write, it is run again on live reads, so that a stale
// cache can delay a write but never cause one.
func (r *reconciler) pass(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	wake, err := r.sync(ctx, &API{Reader: r.client}, name)
	if !errors.Is(err, errWouldWrite) {
		return wake, err
	}
	wake, err = r.sync(ctx, &API{Reader: r.live, writer: r.client}, name)
	if err != nil {
		return 0, err
	}
	// The work is not over until the cache agrees. Normally the next event shows
	// that, and replaces this timer. But if an object came and went while its
	// watch was down, there will be no event for something that we acted on.
	if wake <= 0 {
		return cacheLag, nil
	}
	return min(wake, cacheLag), nil
}
