package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/subject"
)

// rewatchLimit covers client-go's longest pause between two attempts to watch, which is a minute.
const rewatchLimit = 75 * time.Second

// Supports returns an error that names what in spec cannot be done to the launcher's subjects on the site.
func Supports(launcher subject.Launcher, site cluster.Site, spec scenario.Spec) error {
	if err := supportsSteps(launcher.Traits(), site, spec.Steps); err != nil {
		return err
	}
	if err := launcher.Supports(spec); err != nil {
		return stepError{err}
	}
	return nil
}

func supportsSteps(traits subject.Traits, site cluster.Site, steps []scenario.Step) error {
	for _, step := range steps {
		switch {
		case step.Rollout != nil && !traits.Untapped:
			return step.Source.Errorf("the step rollout needs a subject that runs as a Deployment (--deploy)")
		case step.RestartNode != nil && site.Nodes == nil:
			return step.Source.Errorf("the step restartNode needs a kind cluster (--cluster kind)")
		case step.Experiment != nil && !site.Full:
			return step.Source.Errorf("an experiment needs a cluster with nodes, in which Chaos Mesh is installed; " +
				"name one to the reconverge command with --cluster kind --cluster-name NAME, as docs/chaos-mesh.md shows")
		case step.Experiment != nil && step.Experiment.Type != "" && !traits.Untapped:
			return step.Source.Errorf("a %s strikes the subject's pods, and a process has none; "+
				"deploy the subject with --deploy, or use a restart or a fault step", step.Experiment.Type)
		case step.Ready != nil && site.Full:
			return step.Source.Errorf("the step ready is not available on a cluster with nodes, whose own controllers say when a workload is ready")
		}
		if err := supportsSteps(traits, site, slices.Concat(step.AnyOrder, step.Sequence)); err != nil {
			return err
		}
	}
	return nil
}

// subjectPods selects the subject's pods, if it has any.
func (r *run) subjectPods() (namespace string, selector *metav1.LabelSelector, ok bool) {
	if r.deployed == nil {
		return "", nil, false
	}
	namespace, selector = r.deployed.Pods()
	return namespace, selector, true
}

// excuse announces a fault from outside the tap, which lasts until end. The subject may
// lose pods, or end in order, because of it; the next rest waits until it is back.
func (r *run) excuse() (end func()) {
	endOfPods := func() {}
	if r.deployed != nil {
		endOfPods = r.deployed.Excuse()
	}
	r.disturbedAt = time.Now()
	return func() {
		r.disturbedAt = time.Now()
		endOfPods()
	}
}

// restartNode is to a process an outage of the API server, and to a Deployment the end of its containers too.
func (r *run) restartNode(ctx context.Context) error {
	defer r.excuse()()
	restart, watched := r.cluster.Site().Nodes.Restart, 0
	if r.deployed != nil {
		restart, r.paused = r.deployed.RestartNodes, false
	} else {
		watched = len(r.tap.Status().Watching)
	}
	if err := r.account(restart(ctx)); err != nil {
		return err
	}
	r.note("the nodes are back")
	if r.paused {
		// The step ends a pause, for a process as it does for a container.
		r.paused = false
		if err := r.subject.Resume(); err != nil {
			return err
		}
	}
	r.seen.Fired = append(r.seen.Fired, fmt.Sprintf("a restart of the nodes at step %d", r.step))
	r.cluster.Wrote(object.Key{}, 0)
	if err := r.cluster.Sync(ctx); err != nil || watched == 0 {
		return err
	}
	// A process is silent while its informers back off, which is neither rest nor a fault of its own.
	return r.idle(ctx, rewatchLimit, func() bool { return len(r.tap.Status().Watching) >= watched })
}
