// Package tap is the wire between a controller and the API server. It records what
// passes, injects the armed faults, and knows whether anything is still on its way.
// With no fault armed it changes no byte of a body.
package tap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// Limits on size and patience.
const (
	maxRequestBytes = 16 << 20
	maxReplyBytes   = 256 << 20
	// maxQueueBytes bounds one event, and the events that wait on one watch.
	maxQueueBytes = 64 << 20
	// maxMessageBytes bounds a refusal's message. A longer one is dropped, because part of a secret would not be masked.
	maxMessageBytes = 16 << 10

	deliveryPatience = 5 * time.Second
	// reopenPatience outlasts the usual back-off of an informer.
	reopenPatience = 35 * time.Second
	// closePatience lets writes finish, so that none lands in the cluster after Close.
	closePatience = 5 * time.Second
)

// Options configures a Tap.
type Options struct {
	// Upstream reaches the API server.
	Upstream *rest.Config
	Recorder *trace.Recorder
	Faults   *inject.Set
	// KindOf gives the kind of a resource. An unknown resource stands for its kind.
	KindOf func(schema.GroupResource) (string, bool)
	// Wrote is called after each write that may have been applied, before its reply
	// and while it is still in flight. The revision is 0 if unknown. Dry runs,
	// Events and review APIs are left out. Optional.
	Wrote func(key object.Key, revision uint64)
	// Created is called before Wrote for an object that the write brought into being. Optional.
	Created func(key object.Key, uid types.UID)
	// Kill kills a client, "" if unknown, and returns when it is dead. Optional.
	Kill func(client string)
	// Impersonate is the user that the controller acts as. Default: the user of Upstream.
	Impersonate string
	// Repeats is how often a thing counts as activity before it is routine. Default: 3.
	Repeats int
	// Clock is the controller's, if that is virtual.
	Clock Clock
}

// Clock is a virtual clock, as far as the tap deals with it.
type Clock interface {
	Now() time.Time
	// After gives a channel that is closed once that much time has passed.
	After(time.Duration) <-chan struct{}
	// Wrote is told of each write that was stored.
	Wrote()
}

func (t *Tap) now() time.Time {
	if t.options.Clock != nil {
		return t.options.Clock.Now()
	}
	return time.Now()
}

// Tap serves one run. It is safe for concurrent use.
type Tap struct {
	options  Options
	upstream *upstream
	api      *server
	// life ends when the tap closes.
	life context.Context
	end  context.CancelFunc

	// serverTokens holds the tokens that the API server has accepted.
	serverTokens sync.Map

	// mu guards all that follows, and the mutable part of each watch.
	mu        sync.Mutex
	closed    bool
	tokens    map[string]string
	servers   []*server
	gates     []*gate
	lasting   []*lasting
	freezes   []*freeze
	stall     *stall
	role      role
	watches   []*watch
	awaited   []*awaited
	history   map[schema.GroupKind][]object.Change
	expired   map[schema.GroupKind]uint64
	requested map[schema.GroupKind]bool
	routine   routine
	activity  activity
	writes    sync.WaitGroup

	cacheLists   cacheLists
	leases       map[object.Key]*lease
	leaseWriters map[string]bool

	turnedAway      string
	recordedReasons map[string]bool
}

// New starts a tap on a loopback port.
func New(options Options) (*Tap, error) {
	if options.Upstream == nil || options.Recorder == nil || options.Faults == nil || options.KindOf == nil {
		return nil, errors.New("a tap needs Upstream, Recorder, Faults and KindOf")
	}
	if options.Wrote == nil {
		options.Wrote = func(object.Key, uint64) {}
	}
	if options.Kill == nil {
		options.Kill = func(string) {}
	}
	upstream, err := newUpstream(options.Upstream, options.Impersonate)
	if err != nil {
		return nil, fmt.Errorf("connect the tap to the API server: %w", err)
	}
	t := &Tap{
		options: options, upstream: upstream, routine: newRoutine(cmp.Or(options.Repeats, repeatsBeforeRoutine)),
		tokens:  map[string]string{},
		history: map[schema.GroupKind][]object.Change{},
		expired: map[schema.GroupKind]uint64{},

		requested:  map[schema.GroupKind]bool{},
		cacheLists: cacheLists{map[scope]string{}, map[listShape]bool{}},
		leases:     map[object.Key]*lease{}, leaseWriters: map[string]bool{},
		recordedReasons: map[string]bool{},
	}
	t.life, t.end = context.WithCancel(context.Background())
	if t.api, err = t.serveAPI(); err != nil {
		t.end()
		return nil, fmt.Errorf("start the tap: %w", err)
	}
	options.Faults.Subscribe(t.faultChanged)
	return t, nil
}

// RoundTripper takes a client's requests down the same path as the socket. Their host is ignored.
func (t *Tap) RoundTripper(client string) http.RoundTripper {
	return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
		return t.roundTrip(client, request)
	})
}

// Close drops every connection and watch, and waits for the writes under way.
func (t *Tap) Close() {
	t.mu.Lock()
	t.closed = true
	servers, gates := t.servers, t.gates
	for _, w := range t.openWatches() {
		w.finish(nil, errCut)
	}
	t.mu.Unlock()

	for _, server := range servers {
		server.close()
	}
	giveUp := time.AfterFunc(closePatience, t.end)
	t.writes.Wait()
	giveUp.Stop()
	t.end()
	for _, gate := range gates {
		gate.close()
	}
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
