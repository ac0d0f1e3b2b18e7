package cli

import (
	"context"
	"path/filepath"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/borrowed"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
)

// logsFolder, in --out, gets a kind cluster's logs.
const logsFolder = "kind-logs"

// KindOptions mirror those of package kind, which only the program links.
type KindOptions struct {
	Name, NodeImage string
	Images          []string
	Log             func(string)
}

// Kind is a kind cluster.
type Kind interface {
	cluster.SiteProvider
	ExportLogs(ctx context.Context, dir string) error
	Keep()
	Close()
}

// clusters is where the runs take place. Choosing it changes nothing.
type clusters struct {
	provider cluster.Provider
	// prepare installs what the provider needs, and returns the folder of its binaries, if it has one. Its clusters start with the first run, once the plan is known to be sound.
	prepare func(context.Context) (assets string, err error)
	// conclude is told the outcome while the clusters are still up.
	conclude func(ctx context.Context, failed bool)
	close    func()
}

func (c *clusterFlags) choose(ctx context.Context, parts Parts, version, out string, notice func(string)) (clusters, error) {
	v := clusters{prepare: func(context.Context) (string, error) { return "", nil }, conclude: func(context.Context, bool) {}, close: func() {}}
	switch {
	case c.kubeconfig != "":
		provider, err := borrowed.New(c.kubeconfig, c.context)
		if err != nil {
			return v, err
		}
		v.provider = provider
	case c.kind == onKind:
		kind, err := parts.Kind(ctx, KindOptions{Name: c.name, NodeImage: c.nodeImage, Images: c.images, Log: notice})
		if err != nil {
			return v, err
		}
		v.provider, v.close = kind, kind.Close
		v.conclude = func(ctx context.Context, failed bool) {
			if failed {
				if err := kind.ExportLogs(ctx, filepath.Join(out, logsFolder)); err != nil {
					notice("could not export the cluster's logs: " + err.Error())
				}
			}
			if c.keep == keepAlways || failed && c.keep == keepOnFailure {
				kind.Keep()
			}
		}
	default:
		options := envtest.Options{Version: version, Etcd: parts.Etcd, Log: notice}
		provider := envtest.New(options)
		v.provider, v.close = provider, provider.Close
		v.prepare = options.Assets
	}
	return v, nil
}
