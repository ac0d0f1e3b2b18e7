// Package matrix_test measures the judge against the configurable operator, whose habits and defects are known.
// It runs bin/operator, which make build writes.
package matrix_test

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

const suiteName = "Matrix"

var (
	// pool serves every spec, because a server costs more to start than a case does to run.
	pool *cluster.Pool
	// parallel is how many specs are under way at a time. Most of a spec's time is spent waiting for deadlines.
	parallel = setting("MATRIX_PARALLEL", min(3*runtime.GOMAXPROCS(0), 8))
)

func TestMatrix(t *testing.T) {
	if GinkgoLabelFilter() == "" {
		t.Skip("run make test, make conformance or make soak, or choose a part with -ginkgo.label-filter")
	}
	// Commands and files are named as from the repository's root.
	t.Chdir("../..")
	// client-go would log each watch that ends with its server.
	klog.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	selectAhead(PreviewSpecs(suiteName))
	RunSpecs(t, suiteName)
	fmt.Print(totals.String())
}

var _ = BeforeSuite(func(ctx SpecContext) {
	if len(selected) == 0 {
		return
	}
	DeferCleanup(proc.Cleanup)
	Expect(program).To(BeARegularFile(), "run make build first")
	_, err := envtest.Assets(ctx, func(text string) { fmt.Fprintln(os.Stderr, text) })
	Expect(err).NotTo(HaveOccurred())
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	pool = cluster.NewPool(provider, 2*parallel)
	DeferCleanup(pool.Close)
	startAhead()
})

// setting returns the positive number in an environment variable.
func setting(variable string, byDefault int) int {
	text := os.Getenv(variable)
	if text == "" {
		return byDefault
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		fmt.Fprintf(os.Stderr, "%s must be a positive number, not %q\n", variable, text)
		os.Exit(2)
	}
	return number
}
