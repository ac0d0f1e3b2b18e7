// Package cluster puts together the parts that work on one API server, and lends such servers to runs.
package cluster

import (
	"context"
	"time"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/api"
	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/gc"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/cluster/reset"
)

// Cluster is an administrator's connection to one API server. It is safe for concurrent use.
type Cluster struct {
	Kinds   *catalog.Kinds
	Mirror  *mirror.Mirror
	Writer  *apply.Writer
	GC      *gc.Collector
	Cleaner *reset.Cleaner

	site   Site
	config *rest.Config
	client *api.Client
	// isForManager says that a pool has started it for runs with a controller manager.
	isForManager bool
}

// Connect is ConnectTo for a bare server.
func Connect(ctx context.Context, config *rest.Config) (*Cluster, error) {
	return ConnectTo(ctx, config, Site{})
}

// ConnectTo takes the inventory to which a reset returns, and starts the mirror.
// ctx bounds only that; the mirror runs until Close.
func ConnectTo(ctx context.Context, config *rest.Config, site Site) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	config.DisableCompression = true
	client, err := api.Connect(ctx, config, site.tenancy())
	if err != nil {
		return nil, err
	}
	writer := apply.New(client)
	return &Cluster{
		Kinds: client.Kinds, Mirror: client.Mirror, Writer: writer, GC: gc.New(client), Cleaner: reset.New(client, writer),
		site: site, config: config, client: client,
	}, nil
}

// Close stops the mirror. It leaves the server as it is.
func (c *Cluster) Close() { c.Mirror.Close() }

// Site says what there is to the cluster beyond its API server.
func (c *Cluster) Site() Site { return c.site }

// Follow puts the server's timestamps, and those that the harness writes, on a clock until stop. The site must have Dials.
func (c *Cluster) Follow(virtual clock.Clock) (stop func()) {
	virtual.Lead(c.site.Dials.DialOf(c.config))
	c.client.Clock.Store(&virtual)
	return func() { c.client.Clock.Store(nil) }
}

// Route leads the server's calls to some hosts to addresses on this machine until stop, if the site has a Router.
func (c *Cluster) Route(hosts map[string]string) (stop func()) {
	if c.site.Router == nil {
		return func() {}
	}
	c.site.Router.Route(c.config, hosts)
	return func() { c.site.Router.Route(c.config, nil) }
}

// Now reads the server's clock.
func (c *Cluster) Now() time.Time { return c.client.Now() }

// Config returns a copy of the administrator's configuration, with no rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Alive reports whether the server and its storage answer.
func (c *Cluster) Alive(ctx context.Context) bool { return c.client.Alive(ctx) }
