// Package manager runs the real kube-controller-manager for one run, behind a tap of its own that no fault reaches.
package manager

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/keys"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// controllers leaves out garbage collection, namespaces and the protection of volumes, which package gc does without the wait for new kinds.
var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob", "ttl-after-finished", "endpoint", "endpointslice",
	"serviceaccount", "serviceaccount-token", "root-ca-cert-publisher", "clusterrole-aggregation",
	"persistentvolume-binder", "ephemeral-volume", "disruption",
}

// onDemand are the controllers that get a process once there is an object of their kind. The first watches every kind, and the second its files.
var onDemand = map[schema.GroupKind]string{
	{Kind: "ResourceQuota"}: "resourcequota",
	{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}: "csrsigning",
}

// The files in its folder.
const (
	kubeconfigFile = "kubeconfig"
	certFile       = "ca.crt"
	keyFile        = "ca.key"
	signingKeyFile = "service-accounts.key"
)

var flags = []string{
	"--kubeconfig=" + kubeconfigFile, "--service-account-private-key-file=" + signingKeyFile,
	"--root-ca-file=" + certFile, "--cluster-signing-cert-file=" + certFile, "--cluster-signing-key-file=" + keyFile,
	"--secure-port=0", "--leader-elect=false", "--controller-start-interval=0s",
	"--kube-api-qps=10000", "--kube-api-burst=10000",
	// The binder does not retry after a conflict, but for this.
	"--pvclaimbinder-sync-period=1s",
}

// Manager is a running kube-controller-manager.
type Manager struct {
	cluster *cluster.Cluster
	keeper  *subject.Timekeeper
	tap     *tap.Tap
	// program runs in dir, once for each set of controllers in children.
	program, dir string
	children     map[string]*proc.Process
	// wantsSlices reports whether anyone depends on EndpointSlices.
	wantsSlices func() bool
	// Close stops it.
	Close func()

	began   time.Time
	started bool
	// lastActivity is its tap's at the last turn, and backlog is since when work has been due on each object.
	lastActivity time.Time
	backlog      map[types.UID]time.Time
	changes      uint64
}

// Start starts the program, and does not wait for it.
func Start(program string, on *cluster.Cluster, recorder *trace.Recorder, keeper *subject.Timekeeper, wantsSlices func() bool) (_ *Manager, err error) {
	recorder = recorder.For(trace.ByManager)
	m := &Manager{cluster: on, keeper: keeper, wantsSlices: wantsSlices, began: time.Now(), program: program, children: map[string]*proc.Process{}}
	m.tap, err = keeper.NewTap(tap.Options{
		Upstream: on.Config(), Recorder: recorder, Faults: inject.New(recorder), KindOf: on.Kinds.KindOf, Wrote: on.Mirror.Wrote, Repeats: repeats,
	})
	if err != nil {
		return nil, err
	}
	unsubscribe := on.Mirror.Subscribe(m.tap.Changed)
	m.dir, err = proc.TempDir("manager")
	m.Close = sync.OnceFunc(func() {
		for _, child := range m.children {
			child.Stop(0)
		}
		unsubscribe()
		m.tap.Close()
		_ = os.RemoveAll(m.dir) // What cannot go now goes with the temporary root.
	})
	if err == nil {
		err = m.writeFiles()
	}
	if err == nil {
		err = m.launch(strings.Join(controllers, ","))
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("start %s: %w", trace.ByManager, err)
	}
	return m, nil
}

func (m *Manager) writeFiles() error {
	kubeconfig, err := m.tap.Kubeconfig("manager")
	if err != nil {
		return err
	}
	own, err := keys.Get()
	for name, content := range map[string][]byte{kubeconfigFile: kubeconfig, certFile: own.Certificate, keyFile: own.Key, signingKeyFile: own.Signing} {
		err = errors.Join(err, os.WriteFile(filepath.Join(m.dir, name), content, 0o600))
	}
	return err
}

func (m *Manager) launch(controllers string) error {
	// It would make the folder for volume plug-ins under /usr/libexec.
	command := append([]string{m.program, "--controllers=" + controllers, "--flex-volume-plugin-dir=" + m.dir}, flags...)
	child, err := proc.Start(proc.Spec{Command: command, Dir: m.dir, Env: []string{"GOGC=400"}, Host: m.keeper.Host()})
	if err == nil {
		m.children[controllers] = child
	}
	return err
}

func (m *Manager) launchFor(obj *unstructured.Unstructured) error {
	if controller := onDemand[obj.GroupVersionKind().GroupKind()]; controller != "" && m.children[controller] == nil {
		return m.launch(controller)
	}
	return nil
}
