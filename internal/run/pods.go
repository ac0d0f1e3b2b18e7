package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/cluster/node"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/manager"
)

const managerTick = 10 * time.Millisecond

// podRunner gives workloads their Pods: on a bare server, by the real controller manager and a simulated node.
type podRunner struct {
	*world
	// Both are nil until it has started, and where the cluster has its own or the run wants none.
	node    *node.Node
	manager *manager.Manager
	// advancedAt is when the node last took a step that takes time.
	advancedAt time.Duration
	// restless says that it never ran out of such steps.
	restless bool
}

func (p *podRunner) isReal() bool      { return p.spec.Workloads == scenario.WorkloadsReal }
func (p *podRunner) isSimulated() bool { return p.isReal() && !p.cluster.Site().Full }

// start waits for the controller manager, without which the server admits no Pod and aggregates no role.
func (p *podRunner) start(ctx context.Context) error {
	if !p.isSimulated() {
		if p.isReal() {
			p.cluster.Mirror.ShowWorkloads()
		}
		return nil
	}
	if p.cluster.Site().Manager == nil {
		return errors.New("real workloads need a kube-controller-manager, and this cluster has none")
	}
	program, err := p.cluster.Site().Manager.ControllerManager(ctx)
	if err != nil {
		return stepError{fmt.Errorf("real workloads need a kube-controller-manager: %w", err)}
	}
	if p.manager, err = manager.Start(program, p.cluster, p.recorder, p.time, p.wantsSlices); err != nil {
		return err
	}
	p.cluster.Writer.HasKubelet.Store(true)
	answers := node.Answers{Commands: p.spec.PodCommands, Logs: p.spec.PodLogs, Env: subject.Environment(os.DevNull)}
	if p.node, err = node.Start(ctx, p.cluster, p.recorder, answers); err != nil {
		return err
	}
	waiting := subject.Setting{Actors: []subject.Actor{p.work}, Time: p.time}
	_, err = waiting.Wait(ctx, managerTick, time.Hour, func(context.Context) error { return nil }, func(busy bool) bool { return !busy && p.manager.HasStarted() })
	return err
}

func (p *podRunner) wantsSlices() bool {
	return p.tap.HasRequested(schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"})
}

func (p *podRunner) close() {
	p.cluster.Writer.HasKubelet.Store(false)
	if p.manager != nil {
		p.manager.Close()
	}
	if p.node != nil {
		p.node.Close()
	}
}

// work is the node and the controller manager as one actor.
func (p *podRunner) work(ctx context.Context) (bool, error) {
	if p.node == nil {
		return false, nil
	}
	return subject.Setting{Actors: []subject.Actor{p.node.Work, p.manager.Work}}.Work(ctx)
}

func (p *podRunner) resetPollDetection() {
	if p.manager != nil {
		p.manager.ResetPollDetection()
	}
}

// observe adds what became of the Pods to the observation.
func (p *podRunner) observe() {
	if !p.isReal() {
		return
	}
	p.seen.Pods = podLives(p.history.since(0), p.seen)
	if p.node != nil {
		p.seen.DefaultCommands = p.node.Defaulted()
	}
}
