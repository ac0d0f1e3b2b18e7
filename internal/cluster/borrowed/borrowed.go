// Package borrowed provides the cluster that a user names by kubeconfig and context.
package borrowed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The providers that a kubeconfig may name.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconverge/reconverge/internal/cluster"
)

// answerLimit leaves time for a credential plugin to log in.
const answerLimit = 2 * time.Minute

// Provider has one cluster, so its pool must have the size 1.
type Provider struct {
	config *rest.Config
}

var _ cluster.SiteProvider = Provider{}

// New reads one context of one file. Neither the file's current context nor the
// environment stands in for what is missing there.
func New(file, contextName string) (Provider, error) {
	config, err := load(file, contextName)
	if err != nil {
		return Provider{}, fmt.Errorf("kubeconfig %s: %w", file, err)
	}
	config.QPS = -1
	config.AuthConfigPersister = forgetful{}
	return Provider{config}, nil
}

func load(file, contextName string) (*rest.Config, error) {
	all, err := clientcmd.LoadFromFile(file)
	if err != nil {
		// For a name that is there twice, client-go goes on to print every entry, credentials included.
		reason, _, _ := strings.Cut(err.Error(), " in list: ")
		if runtime.IsNotRegisteredError(err) {
			reason = "it holds something other than a kubeconfig"
		}
		return nil, errors.New(reason)
	}
	if err := clientcmd.ResolveLocalPaths(all); err != nil {
		return nil, err
	}
	chosen := all.Contexts[contextName]
	if chosen == nil {
		return nil, fmt.Errorf("no context %q; it has %q", contextName, slices.Sorted(maps.Keys(all.Contexts)))
	}
	if all.Clusters[chosen.Cluster] == nil {
		return nil, fmt.Errorf("context %q names the cluster %q, which is not there", contextName, chosen.Cluster)
	}
	return clientcmd.NewNonInteractiveClientConfig(*all, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
}

// forgetful keeps refreshed tokens out of the user's file.
type forgetful struct{}

func (forgetful) Persist(map[string]string) error { return nil }

// Site implements [cluster.SiteProvider].
func (Provider) Site() cluster.Site { return cluster.Site{Full: true, Borrowed: true} }

// Start checks that the cluster answers and takes the credentials. stop does nothing.
func (p Provider) Start(ctx context.Context) (cfg *rest.Config, stop func(), err error) {
	client, err := discovery.NewDiscoveryClientForConfig(p.config)
	if err != nil {
		return nil, nil, err
	}
	if err := client.RESTClient().Get().AbsPath("/api").Timeout(answerLimit).Do(ctx).Error(); err != nil {
		return nil, nil, fmt.Errorf("cannot use the cluster that --context names: %w", err)
	}
	return rest.CopyConfig(p.config), func() {}, nil
}
