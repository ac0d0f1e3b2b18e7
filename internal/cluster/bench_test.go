package cluster_test

import (
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

func BenchmarkCluster(b *testing.B) {
	defer proc.Cleanup()
	provider := testenv.Provider()
	defer provider.Close()
	pool := cluster.NewPool(provider, 1)
	defer pool.Close()
	c, err := pool.Acquire(ctx)
	if err != nil {
		b.Fatal(err)
	}
	bench := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}

	bench("start", func() error {
		pool := cluster.NewPool(provider, 1)
		defer pool.Close()
		_, err := pool.Acquire(ctx)
		return err
	})
	bench("swap-crd", func() error {
		if err := c.Writer.SetCRDs(ctx, nil); err != nil {
			return err
		}
		return c.Writer.SetCRDs(ctx, []*unstructured.Unstructured{widgetCRD})
	})
	bench("seven-objects-and-reset", func() error {
		for i := range 7 {
			obj := widget("spec: {size: 1}")
			obj.SetNamespace("team")
			obj.SetName("w" + strconv.Itoa(i))
			if err := c.Writer.Apply(ctx, obj); err != nil {
				return err
			}
			if _, err := c.GC.Collect(ctx); err != nil {
				return err
			}
		}
		return c.Cleaner.Reset(ctx)
	})
	bench("idle-collect", func() error { _, err := c.GC.Collect(ctx); return err })
	bench("sync-everything", func() error { c.Mirror.Wrote(object.Key{}, 0); return c.Mirror.Sync(ctx) })
}
