// Package scenarios_test is the conformance suite. It runs the programs in bin/, which make build writes.
package scenarios_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

// pool serves every case, because a server costs more to start than most cases do to run.
var pool *cluster.Pool

func TestScenarios(t *testing.T) {
	if GinkgoLabelFilter() == "" {
		t.Skip("run make conformance or make soak, or choose a part with -ginkgo.label-filter")
	}
	// Commands and scenarios are named as from the repository's root.
	t.Chdir("..")
	// client-go would log each watch that ends with its server.
	klog.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conformance")
	fmt.Print(conformanceTable.String(), soakTable.String())
}

var _ = BeforeSuite(func(ctx SpecContext) {
	DeferCleanup(proc.Cleanup)
	for _, program := range []string{referenceProgram, apikeySpecimenProgram, specimenProgram} {
		Expect(program).To(BeARegularFile(), "run make build first")
	}
	_, err := envtest.Assets(ctx, func(text string) { fmt.Fprintln(os.Stderr, text) })
	Expect(err).NotTo(HaveOccurred())
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	pool = cluster.NewPool(provider, campaign.DefaultJobs())
	DeferCleanup(pool.Close)
})
