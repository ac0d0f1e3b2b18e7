package api

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
)

// Connect learns the server's kinds, and starts its mirror, which runs until it is closed. ctx bounds only the start.
func Connect(ctx context.Context, config *rest.Config, site mirror.Tenancy) (c *Client, err error) {
	config = rest.CopyConfig(config)
	config.UserAgent = mirror.UserAgent
	c = &Client{Site: site, Kinds: catalog.New()}
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if err := c.Kinds.Discover(c.Discovery); err != nil {
		return nil, fmt.Errorf("discover the cluster's kinds: %w", err)
	}
	if c.Mirror, err = mirror.Open(ctx, c.Dynamic, c.Metadata, c.Kinds, site); err != nil {
		return nil, fmt.Errorf("take the cluster's inventory: %w", err)
	}
	return c, nil
}

const aliveLimit = 15 * time.Second

// Alive reports whether the server and its storage answer.
func (c *Client) Alive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, aliveLimit)
	defer cancel()
	return c.Mirror.Persist(ctx, aliveLimit, func() error {
		return c.Discovery.RESTClient().Get().AbsPath("/api/v1/namespaces/default").Do(ctx).Error()
	}) == nil
}
