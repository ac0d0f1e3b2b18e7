// Package kind_test runs the scenarios on a kind cluster, with the programs in bin/, which make build writes.
package kind_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/kindsuite"
)

// provider is the one cluster of the suite.
var provider *kind.Provider

func TestKind(t *testing.T) {
	if GinkgoLabelFilter() == "" {
		t.Skip("run make conformance-kind")
	}
	// Commands and scenarios are named as from the repository's root.
	t.Chdir("../..")
	// client-go would log each watch that ends with the node.
	klog.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "On kind", Label("kind"))
}

// Ginkgo skips this when the filter leaves no spec.
var _ = BeforeSuite(func(ctx SpecContext) {
	DeferCleanup(proc.Cleanup)
	var err error
	provider, err = kindsuite.Start(ctx, os.Getenv("RECONVERGE_KIND_CLUSTER"), func(text string) { fmt.Fprintln(os.Stderr, text) })
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(provider.Close)
})
