package api

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reconverge/reconverge/internal/cluster/mirror"
)

// Poll syncs and asks done until it is true.
func (c *Client) Poll(ctx context.Context, what string, done func() (bool, error)) error {
	err := Retries().DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		if err := c.Mirror.Sync(ctx); err != nil {
			return false, fmt.Errorf("wait for %s: %w", what, err)
		}
		return done()
	})
	if err != nil && err == ctx.Err() { //nolint:errorlint // Any other says already what it is about.
		return fmt.Errorf("wait for %s: %w", what, err)
	}
	return err
}

// Retries spaces out attempts, closely at first.
func Retries() wait.Backoff {
	return wait.Backoff{Duration: 5 * time.Millisecond, Factor: 1.5, Cap: 500 * time.Millisecond, Steps: math.MaxInt}
}

// ForEach calls do for every object, several at a time, and returns the first error.
func ForEach(ctx context.Context, all []*unstructured.Unstructured, do func(context.Context, *unstructured.Unstructured) error) error {
	var group errgroup.Group
	group.SetLimit(mirror.Parallelism)
	for _, obj := range all {
		group.Go(func() error { return do(ctx, obj) })
	}
	return group.Wait()
}
