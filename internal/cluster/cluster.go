// Package cluster drives one API server: it writes to it, mirrors it, does the
// controller manager's part in deletion, and cleans it between runs.
package cluster

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	userAgent  = "reconverge"
	aliveLimit = 15 * time.Second
)

// Cluster is an administrator's connection to one API server. It is safe for concurrent use.
type Cluster struct {
	site      Site
	config    *rest.Config
	http      *http.Client
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery *discovery.DiscoveryClient

	kinds      *kinds
	mirror     *mirror
	writes     writeLog
	collector  collector
	groundwork atomic.Pointer[groundwork]
	lenient    atomic.Bool

	mu        sync.Mutex
	applied   map[types.UID]*unstructured.Unstructured // What Apply last sent for each object.
	installed map[string]installedCRD
}

// Connect is ConnectTo for a bare server.
func Connect(ctx context.Context, config *rest.Config) (*Cluster, error) {
	return ConnectTo(ctx, config, Site{})
}

// ConnectTo takes the inventory to which Reset returns, and starts the mirror.
// ctx bounds only that; the mirror runs until Close.
func ConnectTo(ctx context.Context, config *rest.Config, site Site) (*Cluster, error) {
	c, err := newCluster(config)
	if err != nil {
		return nil, err
	}
	if err := c.kinds.discover(c.discovery); err != nil {
		return nil, fmt.Errorf("discover the cluster's kinds: %w", err)
	}
	c.site, c.mirror = site, newMirror(c.dynamic, c.kinds, site)
	if site.isBare() {
		err = c.mirror.awaitLists(ctx, nil)
	} else {
		err = c.mirror.awaitListable(ctx)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("take the cluster's inventory: %w", err)
	}
	c.mirror.takeInventory()
	return c, nil
}

func newCluster(config *rest.Config) (c *Cluster, err error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	config.DisableCompression = true
	own := rest.CopyConfig(config)
	own.UserAgent = userAgent

	c = &Cluster{
		config:    config,
		kinds:     newKinds(),
		writes:    writeLog{syncing: make(chan struct{}, 1)},
		applied:   map[types.UID]*unstructured.Unstructured{},
		installed: map[string]installedCRD{},
	}
	if c.http, err = rest.HTTPClientFor(own); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfigAndClient(own, c.http); err != nil {
		return nil, err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(own, c.http); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(own, c.http)
	return c, err
}

// Close stops the mirror. It leaves the server as it is.
func (c *Cluster) Close() { c.mirror.close() }

// Site says what there is to the cluster beyond its API server.
func (c *Cluster) Site() Site { return c.site }

// Config returns a copy of the administrator's configuration, with no rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Alive reports whether the server and its storage answer.
func (c *Cluster) Alive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, aliveLimit)
	defer cancel()
	return c.persist(ctx, aliveLimit, func() error {
		return c.discovery.RESTClient().Get().AbsPath("/api/v1/namespaces/default").Do(ctx).Error()
	}) == nil
}

// Snapshot returns the mirror's objects in key order, but for CRDs, Events, the
// server's own bookkeeping, unchanged inventory, scaffolding, and what belongs
// to the cluster's components or to other people. Nobody may modify them.
func (c *Cluster) Snapshot() []*unstructured.Unstructured { return c.mirror.snapshot() }

// Subscribe calls f with every later change to an object of the sort that
// Snapshot returns. Calls come one at a time, in order within each kind, and
// none after cancel returns. f must not call Sync, Subscribe or cancel.
func (c *Cluster) Subscribe(f func(object.Change)) (cancel func()) { return c.mirror.subscribe(f) }
