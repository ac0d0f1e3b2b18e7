package cluster_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// tracked lets a test end a server behind the pool's back.
type tracked struct {
	mu    sync.Mutex
	stops []func()
}

func (t *tracked) Start(ctx context.Context) (*rest.Config, func(), error) {
	cfg, stop, err := provider.Start(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stops = append(t.stops, stop)
	return cfg, stop, err
}

type providerFunc func(context.Context) (*rest.Config, func(), error)

func (f providerFunc) Start(ctx context.Context) (*rest.Config, func(), error) { return f(ctx) }

var _ = Describe("Pool", func() {
	It("admits Pods by their accounts only for real workloads, and replaces a server of the other sort", func() {
		pool := cluster.NewPool(provider, 1)
		defer pool.Close()
		pod := testobj.Parse(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: none, containers: [{name: a, image: a}]}}`)
		createFor := func(workloads scenario.Workloads) error {
			server := must(pool.AcquireFor(ctx, workloads))
			defer pool.Release(server)
			return server.Writer.Apply(ctx, pod)
		}
		Expect(createFor(scenario.WorkloadsReal)).To(MatchError(ContainSubstring(`serviceaccount "none" not found`)))
		Expect(createFor(scenario.WorkloadsReady)).To(Succeed())
	})

	It("reuses a server, replaces a dead one, and stops all on Close", func() {
		servers := &tracked{}
		pool := cluster.NewPool(servers, 3)
		defer pool.Close()
		first := must(pool.Acquire(ctx))
		Expect(first.Writer.Apply(ctx, configMap("a"))).To(Succeed())
		pool.Release(first)
		Expect(pool.Acquire(ctx)).To(BeIdenticalTo(first))
		Expect(first.Mirror.Snapshot()).To(BeEmpty())
		Expect(servers.stops).To(HaveLen(1))

		servers.stops[0]()
		Expect(first.Alive(ctx)).To(BeFalse())
		first.Mirror.Wrote(object.Key{Kind: "ConfigMap"}, 1<<40)
		Expect(first.Mirror.Sync(ctx)).NotTo(Succeed())
		pool.Release(first)
		second := must(pool.Acquire(ctx))
		Expect(second.Alive(ctx)).To(BeTrue())
		Expect(servers.stops).To(HaveLen(2))

		pool.Close()
		Expect(second.Alive(ctx)).To(BeFalse())
		Expect(pool.Acquire(ctx)).Error().To(MatchError(ContainSubstring("closed")))
	})

	It("serves a waiter from a release while a new server is still starting", func() {
		var first sync.Once
		starting := make(chan struct{})
		pool := cluster.NewPool(providerFunc(func(ctx context.Context) (cfg *rest.Config, stop func(), err error) {
			if first.Do(func() { cfg = c.Config() }); cfg != nil {
				return cfg, func() {}, nil
			}
			close(starting) // A third start, past the pool's size, would panic.
			<-ctx.Done()
			return nil, nil, ctx.Err()
		}), 2)
		defer pool.Close()
		only := must(pool.Acquire(ctx))

		impatient, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
		Expect(pool.Acquire(impatient)).Error().To(MatchError(context.DeadlineExceeded))

		var borrowers sync.WaitGroup
		for range 5 {
			borrowers.Go(func() {
				defer GinkgoRecover()
				lent := must(pool.Acquire(ctx))
				defer pool.Release(lent)
				Expect(lent.Mirror.Snapshot()).To(BeEmpty())
				Expect(lent.Writer.Apply(ctx, configMap("a"))).To(Succeed())
			})
		}
		<-starting
		pool.Release(only)
		borrowers.Wait()
		must(pool.Acquire(ctx)) // The last reset is over.
	})

	It("replaces a server that dies before its first run", func() {
		dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
		defer dead.Close()
		configs := []*rest.Config{{Host: dead.URL}, c.Config()}
		pool := cluster.NewPool(providerFunc(func(context.Context) (cfg *rest.Config, stop func(), err error) {
			cfg, configs = configs[0], configs[1:]
			return cfg, func() {}, nil
		}), 1)
		defer pool.Close()
		Expect(must(pool.Acquire(ctx)).Alive(ctx)).To(BeTrue())
	})

	It("reports a server that cannot start", func() {
		failure := errors.New("no binaries")
		pool := cluster.NewPool(providerFunc(func(context.Context) (*rest.Config, func(), error) { return nil, nil, failure }), 1)
		defer pool.Close()
		Expect(pool.Acquire(ctx)).Error().To(MatchError(failure))
	})
})
