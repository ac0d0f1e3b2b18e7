package cluster

import (
	"context"
	"syscall"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/clock"
	"github.com/reconverge/reconverge/internal/cluster/mirror"
)

// Site says what there is to a cluster beyond its API server. The zero value is a bare server that is the harness's alone.
type Site struct {
	// Full says that the cluster has nodes and controllers of its own.
	Full bool
	// Borrowed says that it is the user's, so that only what a run created may be changed or deleted.
	Borrowed bool
	// Nodes is nil where the harness cannot reach the machines.
	Nodes Nodes
	// Manager is nil unless a bare server can be given a controller manager.
	Manager ManagerProvider
	// Dials is nil unless the servers' timestamps can follow a virtual clock.
	Dials DialProvider
	// Router is nil unless the servers' calls to Services can be led to this machine.
	Router Router
}

// Router is a [Provider] whose servers call the hosts that it is told of, and no others.
type Router interface {
	Route(server *rest.Config, hosts map[string]string)
}

// DialProvider is a [Provider] whose servers' time of day can be set.
type DialProvider interface {
	DialOf(server *rest.Config) *clock.Dial
}

// ManagerProvider is a [Provider] that has a kube-controller-manager to go with its servers.
type ManagerProvider interface {
	// ControllerManager returns the program's path, and installs it first if need be.
	ControllerManager(context.Context) (string, error)
	// StartForManager is Start for a server that admits Pods by their ServiceAccounts.
	StartForManager(context.Context) (cfg *rest.Config, stop func(), err error)
}

// Nodes acts on the machines of a cluster.
type Nodes interface {
	// Restart restarts every node. It returns once the API server answers at its old
	// address, and the kubelets have reported since.
	Restart(ctx context.Context) error
	// Signal sends a signal to the processes of a container, named as a Pod's status names it.
	Signal(ctx context.Context, node, containerID string, signal syscall.Signal) error
}

// SiteProvider is a [Provider] of more than bare API servers.
type SiteProvider interface {
	Provider
	Site() Site
}

// SiteOf describes the clusters of a provider.
func SiteOf(provider Provider) Site {
	if p, ok := provider.(SiteProvider); ok {
		return p.Site()
	}
	manager, _ := provider.(ManagerProvider)
	dials, _ := provider.(DialProvider)
	router, _ := provider.(Router)
	return Site{Manager: manager, Dials: dials, Router: router}
}

func (s Site) tenancy() mirror.Tenancy { return mirror.Tenancy{Full: s.Full, Borrowed: s.Borrowed} }
func (s Site) isBare() bool            { return s.tenancy().IsBare() }
