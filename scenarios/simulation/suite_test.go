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
)

func TestSimulation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

var _ = AfterSuite(harness.StopServers)

// forgiving is a spec that expects findings, and so is not failed by them.
type forgiving struct{ harness.T }

func (forgiving) Errorf(format string, args ...any) { fmt.Fprintf(GinkgoWriter, format, args...) }

func apiKeySuite(setup func(manager.Manager) error) harness.Suite {
	scheme := runtime.NewScheme()
	Expect(controller.AddToScheme(scheme)).To(Succeed())
	return harness.Suite{Setup: setup, Scheme: scheme}
}
