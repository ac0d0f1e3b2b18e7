// Package manager runs the real kube-controller-manager for one run, behind a tap of its own that no fault reaches.
package manager

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// controllers leaves out garbage collection, namespaces and the protection of volumes, which package gc does
// without the wait for new kinds; and those that act on a clock, such as CronJobs.
var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "endpoint", "endpointslice",
	"serviceaccount", "clusterrole-aggregation", "persistentvolume-binder", "ephemeral-volume", "disruption",
}

var flags = []string{
	"--controllers=" + strings.Join(controllers, ","),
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
	child   *proc.Process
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
	m := &Manager{cluster: on, keeper: keeper, wantsSlices: wantsSlices, began: time.Now()}
	m.tap, err = keeper.NewTap(tap.Options{
		Upstream: on.Config(), Recorder: recorder, Faults: inject.New(recorder), KindOf: on.Kinds.KindOf, Wrote: on.Mirror.Wrote, Repeats: repeats,
	})
	if err != nil {
		return nil, err
	}
	unsubscribe := on.Mirror.Subscribe(m.tap.Changed)
	dir, err := proc.TempDir("manager")
	m.Close = sync.OnceFunc(func() {
		if m.child != nil {
			m.child.Stop(0)
		}
		unsubscribe()
		m.tap.Close()
		_ = os.RemoveAll(dir) // What cannot go now goes with the temporary root.
	})
	if err == nil {
		err = m.launch(program, dir)
	}
	if err != nil {
		m.Close()
		return nil, fmt.Errorf("start %s: %w", trace.ByManager, err)
	}
	return m, nil
}

func (m *Manager) launch(program, dir string) error {
	kubeconfig, err := m.tap.Kubeconfig("manager")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		return err
	}
	// It would make the folder for volume plug-ins under /usr/libexec.
	command := append([]string{program, "--kubeconfig=" + path, "--flex-volume-plugin-dir=" + dir}, flags...)
	m.child, err = proc.Start(proc.Spec{Command: command, Dir: dir, Env: []string{"GOGC=400"}, Host: m.keeper.Host()})
	return err
}
