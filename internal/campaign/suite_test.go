package campaign_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestCampaign(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Campaign")
}

const (
	jobs   = 6
	source = `{apiVersion: v1, kind: ConfigMap, metadata: {name: source}}`
	value  = `{apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: hunter2}}`

	bothOrders = `
 steps: [{anyOrder: [{apply: ` + value + `}, {apply: ` + source + `}]}]`
	expectCopy = `
 expect: [{object: {kind: ConfigMap, labels: {role: copy}}, fields: {data: {length: "7"}}}]`
)

var (
	quirk string
	pool  *cluster.Pool
)

var _ = BeforeSuite(func() {
	DeferCleanup(proc.Cleanup)
	var err error
	quirk, err = gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	pool = cluster.NewPool(provider, jobs)
	DeferCleanup(pool.Close)
})

func options(args ...string) campaign.Options {
	return campaign.Options{
		Launcher: subject.Command{Args: append([]string{quirk}, args...)},
		Pool:     pool, Jobs: jobs, Within: 3 * time.Second, Horizon: time.Second,
	}
}

func runScenario(ctx context.Context, s *scenario.Scenario, options campaign.Options) *result.Report {
	GinkgoHelper()
	report, err := campaign.Run(ctx, []*scenario.Scenario{s}, options)
	Expect(err).NotTo(HaveOccurred())
	return report
}

func run(ctx context.Context, spec string, options campaign.Options) *result.Report {
	GinkgoHelper()
	return runScenario(ctx, testobj.Scenario(spec), options)
}

// messages keeps traces out of a failed assertion's output.
func messages(findings []result.Finding) (all []string) {
	for _, finding := range findings {
		all = append(all, string(finding.Class)+": "+finding.Message)
	}
	return all
}

func expectPassed(report *result.Report) {
	GinkgoHelper()
	Expect(messages(report.Findings)).To(BeEmpty())
	Expect(report.Runs).To(HaveEach(HaveField("Outcome", result.Passed)))
}
