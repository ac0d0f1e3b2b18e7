// Package envtest runs real kube-apiservers on loopback, each with an etcd of
// its own and with no controllers or nodes.
package envtest

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/services"
	"github.com/reconverge/reconverge/internal/proc"
)

// maxStarts is how many servers in a row may die while they start.
const maxStarts = 3

// Options configure a Provider.
type Options struct {
	// Version is that of Kubernetes, as 1.33 or 1.33.4. Default: the one in KUBEBUILDER_ASSETS, or else 1.34.
	Version string
	// Etcd starts the built-in etcd in a private folder. With nil the one among the control plane's binaries
	// is used, and writes may fail if the server follows a virtual clock.
	Etcd func(dir string) (url string, stop func(), err error)
	// BuildEtcd has the go command build an etcd into the cache when there is no other.
	BuildEtcd bool
	// Log gets one-line notices of slow set-up. It may be nil.
	Log func(string)
}

// Provider starts API servers.
type Provider struct {
	options Options
	closed  context.Context
	close   context.CancelFunc
	servers sync.WaitGroup
	mu      sync.Mutex // Orders servers.Add before Close.
	// embedded counts the etcds in this process.
	embedded atomic.Int64
	// dials has the *clock.Dial of each server by its address, and networks its *services.Network.
	dials, networks sync.Map
	manager         struct {
		sync.Mutex
		path string
		err  error
	}
}

// New returns a provider. It does nothing until Start.
func New(options Options) *Provider {
	p := &Provider{options: options}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// Start returns an administrator's access to a new, ready server. The server
// runs until stop or Close; ctx bounds only its start. One that dies while it starts is replaced.
func (p *Provider) Start(ctx context.Context) (cfg *rest.Config, stop func(), err error) {
	return p.startWith(ctx, "--disable-admission-plugins=ServiceAccount")
}

// StartForManager is Start for a server that refuses a Pod whose ServiceAccount is missing. Only a controller manager makes the default one.
func (p *Provider) StartForManager(ctx context.Context) (cfg *rest.Config, stop func(), err error) {
	return p.startWith(ctx)
}

func (p *Provider) startWith(ctx context.Context, flags ...string) (cfg *rest.Config, stop func(), err error) {
	for range maxStarts {
		if cfg, stop, err = p.startOnce(ctx, flags); !errors.Is(err, errEnded) {
			break
		}
	}
	return cfg, stop, err
}

func (p *Provider) startOnce(ctx context.Context, flags []string) (cfg *rest.Config, stop func(), err error) {
	p.mu.Lock()
	if p.closed.Err() != nil {
		p.mu.Unlock()
		return nil, nil, errors.New("the provider of API servers is closed")
	}
	p.servers.Add(1)
	p.mu.Unlock()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()

	undo := undoList{p.servers.Done}
	if cfg, err = p.start(ctx, flags, &undo); err != nil {
		undo.run()
		return nil, nil, err
	}
	stopOnce := sync.OnceFunc(undo.run)
	forget := context.AfterFunc(p.closed, stopOnce)
	return cfg, func() { forget(); stopOnce() }, nil
}

func (p *Provider) start(ctx context.Context, flags []string, undo *undoList) (*rest.Config, error) {
	if err := checkDescriptors(1); err != nil {
		return nil, err
	}
	assets, err := p.options.Assets(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := proc.TempDir("api")
	if err != nil {
		return nil, err
	}
	undo.add(func() { os.RemoveAll(dir) })

	etcdURL, stopEtcd, err := p.startEtcd(ctx, assets, dir)
	if err != nil {
		return nil, err
	}
	undo.add(stopEtcd)

	network, err := services.Start()
	if err != nil {
		return nil, err
	}
	undo.add(network.Close)

	dial := &clock.Dial{}
	cfg, server, err := startAPIServer(assets, dir, etcdURL, network.URL(), dial.Host(), flags)
	if err != nil {
		return nil, err
	}
	p.dials.Store(cfg.Host, dial)
	p.networks.Store(cfg.Host, network)
	undo.add(func() {
		server.Stop(0)
		p.dials.CompareAndDelete(cfg.Host, dial)
		p.networks.CompareAndDelete(cfg.Host, network)
	})
	return cfg, awaitAPIServer(ctx, cfg, server)
}

// DialOf returns what sets the time of day of a server. That of one which has stopped sets nothing.
func (p *Provider) DialOf(server *rest.Config) *clock.Dial {
	if dial, runs := p.dials.Load(server.Host); runs {
		return dial.(*clock.Dial)
	}
	return &clock.Dial{}
}

// Route leads the hosts that a server calls to addresses on this machine.
func (p *Provider) Route(server *rest.Config, hosts map[string]string) {
	if network, runs := p.networks.Load(server.Host); runs {
		network.(*services.Network).Route(hosts)
	}
}

// Close stops every server.
func (p *Provider) Close() {
	p.mu.Lock()
	p.close()
	p.mu.Unlock()
	p.servers.Wait()
}

// undoList runs its functions last to first.
type undoList []func()

func (u *undoList) add(f func()) { *u = append(*u, f) }

func (u *undoList) run() {
	for i := len(*u) - 1; i >= 0; i-- {
		(*u)[i]()
	}
}
