package chaosmesh

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// lent provides the suite's API server as a user's cluster.
type lent struct{ full bool }

func (lent) Start(context.Context) (*rest.Config, func(), error) { return config, func() {}, nil }
func (l lent) Site() cluster.Site                                { return cluster.Site{Full: l.full, Borrowed: true} }

const awaited = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: awaited}}"

// lingering is an experiment of 6s whose effect outlasts it by 3s, as a back-off does. Then the ConfigMap gets its data.
type lingering struct{ Runner }

func (lingering) Run(ctx context.Context, trial run.Trial) (string, error) {
	time.AfterFunc(9*time.Second, func() {
		_ = direct.Patch(ctx, testobj.Parse(awaited), client.RawPatch(types.MergePatchType, []byte(`{"data":{"a":"b"}}`)))
	})
	return "something", trial.Wait(ctx, 6*time.Second)
}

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

	It("has longer to converge after a longer experiment", func(ctx SpecContext) {
		pool := cluster.NewPool(lent{full: true}, 1)
		defer pool.Close()
		s := testobj.Scenario("\n within: 500ms\n horizon: 500ms\n compare: {historyDependent: true}\n steps: [{experiment: " + manifest("TimeChaos", "") + "}]" +
			"\n given: [" + awaited + "]\n expect: [{object: {kind: ConfigMap, name: awaited}, cel: has(self.data)}]")
		report := must(campaign.Run(ctx, []*scenario.Scenario{s}, campaign.Options{
			Launcher: subject.Command{Args: []string{quirk, "plain"}}, Pool: pool, Jobs: 1, Experiments: lingering{},
		}))
		Expect(report.Runs).To(ConsistOf(HaveField("Outcome", result.Passed)))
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
