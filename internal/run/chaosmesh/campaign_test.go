package chaosmesh

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// lent provides the suite's API server as a user's cluster.
type lent struct{ full bool }

func (lent) Start(context.Context) (*rest.Config, func(), error) { return config, func() {}, nil }
func (l lent) Site() cluster.Site                                { return cluster.Site{Full: l.full, Borrowed: true} }

var _ = Describe("A run", Ordered, func() {
	var quirk string
	BeforeAll(func() {
		needCRDs()
		quirk = must(gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk"))
		DeferCleanup(gexec.CleanupBuildArtifacts)
	})
	run := func(ctx context.Context, on lent, experiment string) (*result.Report, error) {
		pool := cluster.NewPool(on, 1)
		defer pool.Close()
		s := testobj.Scenario("\n steps: [{experiment: " + experiment + "}]")
		return campaign.Run(ctx, []*scenario.Scenario{s}, campaign.Options{
			Launcher: subject.Command{Args: []string{quirk, "plain"}}, Pool: pool, Jobs: 1, Experiments: Runner{Patience: time.Second},
		})
	}

	It("is inconclusive where there are only the CRDs", func(ctx SpecContext) {
		report := must(run(ctx, lent{full: true}, manifest("PodChaos", "action: pod-kill")))
		Expect(report.ExitStatus()).To(BeEquivalentTo(3))
		Expect(report.Runs).To(ConsistOf(And(
			HaveField("Outcome", result.Inconclusive), HaveField("Message", ContainSubstring("was never injected")))))
		Expect(podChaos()).To(BeEmpty())
	})

	DescribeTable("is refused", func(ctx SpecContext, on lent, experiment, words string) {
		_, err := run(ctx, on, experiment)
		Expect(err).To(MatchError(And(ContainSubstring("scenario.yaml:5: "), ContainSubstring(words))))
	},
		Entry("on a bare API server", lent{}, manifest("PodChaos", "action: pod-kill"), "--cluster kind"),
		Entry("with a shorthand for a process", lent{full: true}, "{type: podKill}", "--deploy"),
		Entry("without the CRD", lent{full: true}, manifest("DNSChaos", ""), "install Chaos Mesh"),
	)
})
