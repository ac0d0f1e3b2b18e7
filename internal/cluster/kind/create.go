package kind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/reconverge/reconverge/internal/proc"
)

// On one node, leader election only delays a restart, and ends the control
// plane's own controllers on a busy machine. kind uses the patch whose version it needs.
var withoutElection = []string{`
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
controllerManager: {extraArgs: {leader-elect: "false"}}
scheduler: {extraArgs: {leader-elect: "false"}}
`, `
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controllerManager:
  extraArgs: [{name: leader-elect, value: "false"}, {name: enable-hostpath-provisioner, value: "true"}]
scheduler:
  extraArgs: [{name: leader-elect, value: "false"}]
`}

// ownNode is the one node of a cluster that was created here.
func (p *Provider) ownNode() string { return p.Name() + "-control-plane" }

func (p *Provider) create(ctx context.Context) error {
	p.remove() // What a failed start left.
	if err := p.pullNodeImage(ctx); err != nil {
		return err
	}
	dir, err := proc.TempDir("kind")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	p.options.Log(fmt.Sprintf("creating the kind cluster %s with %s", p.Name(), p.engine))
	removal := p.engine.removal(p.ownNode())
	p.disown = proc.AtExit("sh", "-c", removal)
	// The engine's client outlives a killed program, and may make the node after the first removal.
	defer proc.AtExit("sh", "-c", "sleep 3; "+removal)()

	created := make(chan error, 1)
	go func() {
		created <- explain(p.kind.Create(p.Name(),
			kindcluster.CreateWithV1Alpha4Config(&v1alpha4.Cluster{
				Networking:           v1alpha4.Networking{APIServerAddress: "127.0.0.1"},
				KubeadmConfigPatches: withoutElection,
			}),
			kindcluster.CreateWithNodeImage(p.options.NodeImage),
			kindcluster.CreateWithKubeconfigPath(filepath.Join(dir, "kubeconfig")),
			kindcluster.CreateWithRetain(true),
		))
	}()
	select {
	case err = <-created:
	case <-ctx.Done():
		p.abort(created)
		return ctx.Err()
	}
	if err != nil && nameTaken(err) {
		p.disown()
		p.disown = nil
	}
	return err
}

// abort ends a creation. kind takes no context, but gives up once its node is gone.
func (p *Provider) abort(created <-chan error) {
	for {
		_, _ = p.engine.run(context.Background(), "kill", p.ownNode()) // It may not be there yet.
		select {
		case <-created:
			return
		case <-time.After(time.Second):
		}
	}
}

// nameTaken tells, from kind's words or the engine's, that the node is somebody else's.
func nameTaken(err error) bool {
	return strings.Contains(err.Error(), "already exist for a cluster") || strings.Contains(err.Error(), "is already in use by")
}

func (p *Provider) remove() {
	if p.disown == nil {
		return
	}
	// podman would wait ten seconds for an orderly shutdown that nobody needs.
	_, _ = p.engine.run(context.Background(), "kill", p.ownNode())
	// kind edits the kubeconfig that it is given, which must not be the user's.
	dir, err := proc.TempDir("kind")
	if err == nil {
		defer os.RemoveAll(dir)
		err = explain(p.kind.Delete(p.Name(), filepath.Join(dir, "kubeconfig")))
	}
	if err != nil {
		p.options.Log(fmt.Sprintf("could not remove the kind cluster %s: %v", p.Name(), err))
		return // It is tried again at exit.
	}
	p.disown()
	p.disown = nil
}
