// Package deployed runs the controller as a Deployment from the user's manifests, under its own RBAC and leader election.
// No tap stands between it and the API server, so all that is known of it comes from its pods and from what it changes.
package deployed

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
)

type launcher struct {
	*installation
	site cluster.Site
	// elects says that a pod of the controller has been seen to hold a Lease, in any run.
	elects atomic.Bool
	// mute says that the controller starts without a word, so that it is no use waiting for one.
	mute atomic.Bool
	// guardsMetrics says that the controller's metrics need TLS or a token. Asking again would only fill its log.
	guardsMetrics atomic.Bool
}

// New returns the launcher of the Deployment in manifests. It does not touch the cluster.
func New(manifests scenario.Objects, site cluster.Site) (subject.Launcher, error) {
	return NewFor(manifests, "", site)
}

// NewFor is New for the Deployment of a container, which is written as NAME, DEPLOYMENT or DEPLOYMENT/NAME.
func NewFor(manifests scenario.Objects, container string, site cluster.Site) (subject.Launcher, error) {
	if !site.Full {
		return nil, scenario.Source{}.Errorf("a Deployment needs a cluster with nodes, such as --cluster kind")
	}
	sorted, err := sortManifests(manifests, container)
	if err != nil {
		return nil, err
	}
	return &launcher{installation: sorted, site: site}, nil
}

func (l *launcher) Traits() subject.Traits {
	return subject.Traits{
		Description: l.subject.String(),
		// Longer than for a process, because nothing shows that the controller is still at work.
		Prompt:   20 * time.Second,
		Untapped: true,
	}
}

func (l *launcher) Supports(spec scenario.Spec) error {
	const noTap = "no tap stands between a Deployment and the API server"
	switch {
	case spec.Schedule != 0:
		return l.refuse(scenario.Source{}, "a schedule", noTap)
	case len(spec.Externals) > 0:
		return l.refuse(spec.Externals[0].Source, "the external system "+spec.Externals[0].Name,
			"a pod cannot reach a process on this machine; put the system in the controller's manifests")
	case len(spec.Webhooks) > 0 && len(l.webhooks) == 0:
		return spec.Webhooks[0].Source.Errorf("the scenario has webhooks, but the manifests of %s configure none", l.subject)
	}
	for _, family := range spec.Sweep {
		if family != scenario.SweepRestart && family != scenario.SweepDown {
			return l.refuse(scenario.Source{}, "the sweep "+string(family), noTap)
		}
	}
	for _, step := range spec.Steps {
		switch {
		case step.Fault != nil:
			return l.refuse(step.Source, fmt.Sprintf("the fault step %q", step.Fault), noTap)
		case step.Pause != nil && l.site.Nodes == nil:
			return l.refuse(step.Source, "the step pause", "the nodes of this cluster are out of the harness's reach")
		}
		if err := l.Supports(scenario.Spec{Steps: slices.Concat(step.AnyOrder, step.Sequence)}); err != nil {
			return err
		}
	}
	return nil
}

func (l *launcher) refuse(source scenario.Source, what, why string) error {
	steps := "restart, stop, start, failover, rollout and experiment"
	if l.site.Nodes != nil {
		steps = "restart, stop, start, pause, resume, failover, rollout, restartNode and experiment"
	}
	return source.Errorf("%s is not available: %s. A Deployment takes the steps %s, and the sweeps restart and down; for the rest, run the controller as a process",
		what, why, steps)
}
