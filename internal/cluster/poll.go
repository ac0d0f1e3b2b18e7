package cluster

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// poll syncs and asks done until it is true.
func (c *Cluster) poll(ctx context.Context, what string, done func() (bool, error)) error {
	for delay := firstRetry; ; delay = min(delay+firstRetry, lastRetry) {
		if err := c.Sync(ctx); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := sleep(ctx, delay); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
	}
}

// forEach calls do for every object, several at a time, and returns the first error.
func forEach(ctx context.Context, all []*unstructured.Unstructured, do func(context.Context, *unstructured.Unstructured) error) error {
	var group errgroup.Group
	group.SetLimit(parallelism)
	for _, obj := range all {
		group.Go(func() error { return do(ctx, obj) })
	}
	return group.Wait()
}
