package controller_test

import (
	"context"
	"net/http"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/reconverge/reconverge/controller"
)

// instance is a controller that runs inside the test.
type instance struct {
	stop func()

	mu       sync.Mutex
	requests []string
}

// start runs a controller until the spec ends. cached, if given, intercepts its reads of the cache.
func start(cached ...interceptor.Funcs) *instance {
	GinkgoHelper()
	c := &instance{}
	mgr := c.newManager(cached...)
	Expect(controller.Setup(mgr)).To(Succeed())
	running, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- mgr.Start(running) }()
	c.stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(Succeed())
	})
	DeferCleanup(c.stop)
	return c
}

func (c *instance) newManager(cached ...interceptor.Funcs) manager.Manager {
	GinkgoHelper()
	cfg := server.Config()
	cfg.Impersonate.UserName = account
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{next, c} })
	return must(manager.New(cfg, manager.Options{
		Scheme:     scheme,
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		NewClient: func(cfg *rest.Config, options client.Options) (client.Client, error) {
			c, err := client.NewWithWatch(cfg, options)
			for _, funcs := range cached {
				c = interceptor.NewClient(c, funcs)
			}
			return c, err
		},
	}))
}

// sent returns the requests made so far, each as METHOD PATH.
func (c *instance) sent() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

type recorder struct {
	next http.RoundTripper
	to   *instance
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	r.to.mu.Lock()
	r.to.requests = append(r.to.requests, req.Method+" "+req.URL.Path)
	r.to.mu.Unlock()
	return r.next.RoundTrip(req)
}
