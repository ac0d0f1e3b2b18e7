package simulation_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconverge/reconverge/controller"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

func TestSimulation(t *testing.T) {
	// Commands and scenarios are named as from the repository's root.
	t.Chdir("../..")
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

var _ = AfterSuite(func() {
	harness.StopServers()
	processServers.Close()
	proc.Cleanup()
})

// processServers serves the controllers that run as processes. It starts none until one does.
var processServers = cluster.NewPool(testenv.Provider(), processJobs)

const processJobs = 4

// forgiving is a spec that expects findings, and so is not failed by them.
type forgiving struct{ harness.T }

func (forgiving) Errorf(format string, args ...any) { fmt.Fprintf(GinkgoWriter, format, args...) }

func apiKeySuite(setup func(manager.Manager) error) harness.Suite {
	scheme := runtime.NewScheme()
	Expect(controller.AddToScheme(scheme)).To(Succeed())
	return harness.Suite{Setup: setup, Scheme: scheme}
}
