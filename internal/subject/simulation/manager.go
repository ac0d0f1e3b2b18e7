package simulation

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// impose sets what lets many managers share a process, and what lets the harness see into them.
func (l *life) impose(options *manager.Options) {
	options.Metrics = metrics.Options{BindAddress: "0"}
	options.HealthProbeBindAddress, options.PprofBindAddress = "", ""
	options.LeaderElection = false
	options.Controller.SkipNameValidation = new(true)
	options.Logger, options.Controller.Logger = l.log, l.log
	options.BaseContext = func() context.Context { return context.WithoutCancel(l.ctx) }

	options.WebhookServer = webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: l.WebhookPort, CertDir: l.certDir})
	if l.WebhookPort == 0 {
		options.WebhookServer = uncalledWebhooks{options.WebhookServer}
	}

	newCache := options.NewCache
	if newCache == nil {
		newCache = cache.New
	}
	options.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := newCache(config, options)
		return watchedCache{inner, l, options.Scheme}, err
	}
}

// uncalledWebhooks takes registrations and opens no socket, for a scenario that installs no webhook.
type uncalledWebhooks struct{ webhook.Server }

func (uncalledWebhooks) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// hosted is the manager that the controller's setup gets.
type hosted struct {
	manager.Manager
	life *life
}

// ExternalURL returns the URL of an external system of the run that mgr belongs to, or "".
func ExternalURL(mgr manager.Manager, name string) string {
	// The logger leads back to the run even through a manager that the controller has wrapped.
	if s, ok := mgr.GetLogger().GetSink().(*sink); ok {
		return s.life.Externals[name]
	}
	return ""
}

// Add guards the controller's own runnables against panics. The manager sorts the others by their types, which must stay.
func (m hosted) Add(runnable manager.Runnable) error {
	switch runnable.(type) {
	case *manager.Server, webhook.Server, interface{ GetCache() cache.Cache }:
		return m.Manager.Add(runnable)
	case interface{ Warmup(context.Context) error }:
		m.life.adopt(runnable)
		return m.Manager.Add(runnable)
	}
	return m.Manager.Add(guardedRunnable{runnable, m.life})
}

type guardedRunnable struct {
	manager.Runnable
	life *life
}

func (r guardedRunnable) Start(ctx context.Context) error {
	defer r.life.catch()
	return r.Runnable.Start(ctx)
}

func (r guardedRunnable) NeedLeaderElection() bool {
	choosy, ok := r.Runnable.(manager.LeaderElectionRunnable)
	return !ok || choosy.NeedLeaderElection()
}
