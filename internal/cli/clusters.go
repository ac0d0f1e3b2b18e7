package cli

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/borrowed"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/proc"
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
	conclude func(ctx context.Context, failed bool, keepLog logKeeper)
	close    func()
}

func (c *clusterFlags) choose(ctx context.Context, parts Parts, version, out string, notice func(string)) (clusters, error) {
	v := clusters{
		prepare:  func(context.Context) (string, error) { return "", nil },
		conclude: func(context.Context, bool, logKeeper) {}, close: func() {},
	}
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
		v.conclude = func(ctx context.Context, failed bool, keepLog logKeeper) {
			if failed {
				if err := exportLogs(ctx, kind, keepLog); err != nil {
					notice("could not export the cluster's logs: " + err.Error())
				} else if _, err := os.Stat(filepath.Join(out, logsFolder)); err == nil {
					notice("the cluster's logs are in " + filepath.Join(out, logsFolder))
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

// logKeeper stores a log by its path in --out.
type logKeeper func(name, text string) error

// exportLogs goes by a temporary folder, since only the keeper knows a chart's secrets and the user's files.
func exportLogs(ctx context.Context, kind Kind, keep logKeeper) error {
	dir, err := proc.TempDir("logs")
	if err != nil {
		return err
	}
	failures := []error{kind.ExportLogs(ctx, dir)}
	logs, err := os.ReadDir(dir)
	for _, log := range logs {
		text, err := os.ReadFile(filepath.Join(dir, log.Name()))
		failures = append(failures, err, keep(path.Join(logsFolder, log.Name()), string(text)))
	}
	return errors.Join(append(failures, err)...)
}
