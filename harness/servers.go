package harness

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
)

// Each server takes seconds to start and some 300 MB, so a test binary keeps a few.
const maxServers = 4

var shared struct {
	sync.Mutex
	provider *envtest.Provider
	pool     *cluster.Pool
}

func servers() *cluster.Pool {
	shared.Lock()
	defer shared.Unlock()
	if shared.pool == nil {
		notice := func(text string) { fmt.Fprintln(os.Stderr, "reconverge:", text) }
		shared.provider = envtest.New(envtest.Options{BuildEtcd: true, Log: notice})
		shared.pool = cluster.NewPool(shared.provider, maxServers)
	}
	return shared.pool
}

// jobs is the most runs at one time. Only in real time does a run wait without using a CPU.
func jobs(realTime bool) int {
	if realTime {
		return maxServers
	}
	return min(runtime.GOMAXPROCS(0), maxServers)
}

// StopServers stops the API servers that the tests of this process share. They
// are stopped in any case just after the process ends, however it ends. Call it
// only when no test is using them; a later test starts new ones.
func StopServers() {
	shared.Lock()
	defer shared.Unlock()
	if shared.pool != nil {
		shared.pool.Close()
		shared.provider.Close()
		shared.pool, shared.provider = nil, nil
	}
}
