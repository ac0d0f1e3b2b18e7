// Package chaos_test runs Chaos Mesh's experiments on a kind cluster, with the programs in bin/, which make build writes.
package chaos_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/kindsuite"
)

// The one cluster of the suite.
var (
	provider *kind.Provider
	config   *rest.Config
)

// table tells what was run from what could not be.
var table strings.Builder

func TestChaos(t *testing.T) {
	if GinkgoLabelFilter() == "" {
		t.Skip("run make chaos")
	}
	// Commands and scenarios are named as from the repository's root.
	t.Chdir("../..")
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chaos Mesh", Label("chaos"))
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, table.String())
	_ = columns.Flush()
}

func notice(text string) { fmt.Fprintln(os.Stderr, text) }

// Ginkgo skips this when the filter leaves no spec.
var _ = BeforeSuite(func(ctx SpecContext) {
	DeferCleanup(proc.Cleanup)
	name, chart := os.Getenv("RECONVERGE_KIND_CLUSTER"), ""
	if name == "" {
		chart = fetchChart(ctx)
	} else {
		requireCluster(ctx, name)
	}
	var err error
	provider, err = kindsuite.Start(ctx, name, notice)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(provider.Close)
	config, _, err = provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	if chart != "" {
		install(ctx, chart)
	}
	requireAnswer(ctx)
})

var _ = ReportAfterEach(func(report SpecReport) {
	if why := report.Failure.Message; why == noDaemon || why == noNetem {
		fmt.Fprintf(&table, "NOT RUN\t%s: %s\n", report.FullText(), why)
	} else if report.RunTime > 0 {
		fmt.Fprintf(&table, "%s\t%s\n", report.State, report.FullText())
	}
})
