// Package kind provides a cluster whose nodes are containers of Docker or podman.
package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/reconverge/reconverge/internal/cluster"
)

// A node's name is the cluster's and a suffix, and must be a host name.
var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,47}[a-z0-9])?$`)

// Options configure a Provider.
type Options struct {
	// Name is that of the cluster, which is reused if it exists. Default: a new one.
	Name string
	// NodeImage is the image of a new cluster's node. Default: kind's own.
	NodeImage string
	// Images are loaded into the cluster. Each is an archive, or a name that the engine has.
	Images []string
	// Log gets one-line notices of slow work. It may be nil.
	Log func(string)
}

// Provider has one cluster, so its pool must have the size 1.
type Provider struct {
	options Options
	engine  Engine
	kind    *kindcluster.Provider
	// reused says that the cluster was there before, and is not ours to remove.
	reused  bool
	secrets secrets

	mu     sync.Mutex
	config *rest.Config // Set while the cluster is up.
	// disown, set while there is a cluster to remove, calls off its removal at exit.
	disown    func()
	stopWatch func()
}

var _ cluster.SiteProvider = (*Provider)(nil)

// New finds the engine and checks the options. It changes nothing until Start.
func New(ctx context.Context, options Options) (*Provider, error) {
	options.Name = cmp.Or(options.Name, "reconverge-"+strings.ToLower(rand.Text()[:6]))
	if !validName.MatchString(options.Name) {
		return nil, fmt.Errorf("%q cannot name a kind cluster: use up to 49 lower-case letters, digits, dots and hyphens", options.Name)
	}
	if strings.HasPrefix(options.NodeImage, "-") {
		return nil, fmt.Errorf("%q cannot name an image", options.NodeImage)
	}
	if options.Log == nil {
		options.Log = func(string) {}
	}
	engine, err := FindEngine(ctx)
	if err != nil {
		return nil, err
	}
	p := &Provider{options: options, engine: engine, kind: engine.provider()}
	for _, image := range options.Images {
		if _, err := p.findImage(ctx, image); err != nil {
			return nil, err
		}
	}
	clusters, err := p.kind.List()
	if err != nil {
		return nil, explain(err)
	}
	p.reused = slices.Contains(clusters, options.Name)
	return p, nil
}

// Name is that of the cluster.
func (p *Provider) Name() string { return p.options.Name }

// Site implements [cluster.SiteProvider].
func (p *Provider) Site() cluster.Site {
	return cluster.Site{Full: true, Borrowed: p.reused, Nodes: p}
}

// Start brings the cluster up, unless it is up, and stop is Close. After a
// failure what was created stays until Close, for ExportLogs and Keep.
func (p *Provider) Start(ctx context.Context) (cfg *rest.Config, stop func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.config == nil {
		if err := p.start(ctx); err != nil {
			return nil, nil, fmt.Errorf("kind cluster %s: %w", p.Name(), err)
		}
	}
	return rest.CopyConfig(p.config), p.Close, nil
}

func (p *Provider) start(ctx context.Context) error {
	if p.reused {
		p.options.Log("reusing the kind cluster " + p.Name())
	} else if err := p.create(ctx); err != nil {
		return err
	}
	kubeconfig, err := p.Kubeconfig()
	if err != nil {
		return fmt.Errorf("is it running? %w", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, image := range p.options.Images {
		if err := p.LoadImage(ctx, image); err != nil {
			return err
		}
	}
	if err := awaitReady(ctx, client, past{}); err != nil {
		return err
	}
	if p.stopWatch, err = p.secrets.watch(config); err != nil {
		return err
	}
	p.config = config
	return nil
}

// Kubeconfig returns the text of an administrator's kubeconfig, whose context is "kind-" and the name.
func (p *Provider) Kubeconfig() (string, error) {
	text, err := p.kind.KubeConfig(p.Name(), false)
	return text, explain(err)
}

// Keep lets a cluster that was created outlive the program, and says how to reach and delete it.
func (p *Provider) Keep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.disown == nil {
		return
	}
	if _, err := p.nodeNames(); err != nil {
		return
	}
	p.disown()
	p.disown = nil
	p.options.Log("kept the kind cluster " + p.Name())
	p.options.Log("  reuse it:  --cluster kind --cluster-name " + p.Name())
	p.options.Log("  reach it:  " + shellescape.QuoteCommand([]string{string(p.engine), "exec", p.ownNode(), "kubectl", "get", "pods", "--all-namespaces"}))
	p.options.Log("  delete it: " + p.engine.removal(p.ownNode()))
}

// Close removes the cluster, unless it was reused or kept.
func (p *Provider) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.config != nil {
		p.stopWatch()
		p.config = nil
	}
	p.remove()
}
