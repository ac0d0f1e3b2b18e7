package kind_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/kindsuite"
)

const reference = "controller/config"

var _ = Describe("A controller on kind", Ordered, ContinueOnFailure, func() {
	var pool *cluster.Pool

	BeforeAll(func() {
		pool = kindsuite.NewPool(provider)
		DeferCleanup(func() {
			pool.Close()
			Expect(pool.Leftovers()).To(BeEmpty())
		})
	})

	// deploy returns the launcher of some manifests. changes replace fields of their Deployment's container.
	deploy := func(path string, changes ...map[string]any) subject.Launcher {
		GinkgoHelper()
		manifests, err := scenariofile.LoadObjects(path)
		Expect(err).NotTo(HaveOccurred())
		for _, obj := range manifests {
			containers, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template", "spec", "containers")
			for i := 0; containers != nil && i < len(changes); i++ {
				maps.Copy(containers.([]any)[0].(map[string]any), changes[i])
			}
		}
		launcher, err := kindsuite.Deploy(manifests, pool.Site())
		Expect(err).NotTo(HaveOccurred())
		return launcher
	}
	run := func(ctx SpecContext, launcher subject.Launcher, within time.Duration, name string) kindsuite.Outcome {
		GinkgoHelper()
		out := filepath.Join("out", "conformance-kind", notInName.ReplaceAllString(CurrentSpecReport().LeafNodeText, "-"))
		options := campaign.Options{Launcher: launcher, Pool: pool, Within: within, Horizon: within}
		outcome, err := kindsuite.Run(ctx, options, out, filepath.Join("scenarios", name+".yaml"))
		Expect(err).NotTo(HaveOccurred(), outcome.Text)
		return outcome
	}

	DescribeTable("passes", func(ctx SpecContext, manifests, name string, runs int) {
		expectPassed(run(ctx, deploy(manifests), deadline, name), runs)
	},
		Entry("the reference controller, with its pod deleted and its container killed", Label("short"), reference, "kind/pod-kill", 1),
		Entry("the reference controller, across a restart of the node", Label("short"), reference, "kind/node-restart", 1),
		Entry("the reference controller, rolled out and scaled to zero", reference, "kind/rollout", 1),
		Entry("the reference controller, with its Secret early or late", Label("orderings"), reference, "apikey/secret-late", 2),
		Entry("the reference controller, with Kuadrant early or late", Label("orderings"), reference, "apikey/kuadrant-late", 2),
		Entry("the reference controller, as a standby takes over", reference, "apikey/replicated/failover", 1),
		Entry("lost-identity, with its pod killed", Label("identity"), "fixtures/deploy/lost-identity", "kind/identity-pod-kill", 1),
		Entry("the twin of lost-identity, with its annotation lost across a restart of the node", Label("identity"),
			"fixtures/deploy/lost-identity-mended", "kind/identity-node-restart", 1),
	)

	It("finds lost-identity wedged when its annotation is lost across a restart of the node", Label("identity"), func(ctx SpecContext) {
		finding := expectFinding(run(ctx, deploy("fixtures/deploy/lost-identity"), deadline, "kind/identity-node-restart"), result.Wedged)
		Expect(finding.Message).To(And(ContainSubstring("Ready=False/AlreadyExists"), ContainSubstring("a restart of the nodes at step 4")))
		Expect(finding.Failing).To(ContainElement(And(HaveField("Type", trace.Output), HaveField("Text", ContainSubstring("an identity of this name exists")))))
	})

	It("finds the lost trigger of no-secret-watch", Label("orderings"), func(ctx SpecContext) {
		outcome := run(ctx, deploy("fixtures/deploy/no-secret-watch"), deadline, "apikey/secret-late")
		finding := expectFinding(outcome, result.LostTrigger)
		Expect(outcome.Summary).To(Equal(result.Summary{Runs: 2, Passed: 1, Failed: 1}))
		Expect(finding.Message).To(And(MatchRegexp(`Secret consumer/\S+ was created at step 2`), Not(ContainSubstring("does not watch"))))
	})

	running := func(command ...any) subject.Launcher {
		return deploy("fixtures/deploy/specimen", map[string]any{"command": command})
	}

	It("finds a container that panics", Label("habits"), func(ctx SpecContext) {
		finding := expectFinding(run(ctx, running("/quirk", "panics"), deadline, "kind/secret-arrives"), result.Crash)
		Expect(finding.Message).To(MatchRegexp(`(?s)crashed: panic: the Secret is too much.*Its last output:\n.*goroutine`))
	})

	It("finds a hot loop", Label("habits"), func(ctx SpecContext) {
		expectFinding(run(ctx, running("/specimen", "hot-loop"), deadline, "specimens/hot-loop"), result.HotLoop)
	})

	It("takes no heartbeat for one", Label("habits"), func(ctx SpecContext) {
		expectPassed(run(ctx, running("/quirk", "heartbeat"), deadline, "kind/secret-arrives"), 1)
	})

	It("passes the reference controller as a process, across a restart of the node", Label("process"), func(ctx SpecContext) {
		expectPassed(run(ctx, subject.Command{Args: []string{"bin/apikey-controller"}}, deadline, "kind/node-restart"), 1)
	})

	DescribeTable("says why a controller never started", Label("start"), func(ctx SpecContext, change map[string]any, why string) {
		outcome := run(ctx, deploy("fixtures/deploy/specimen", change), deadline, "specimens/hot-loop")
		Expect(outcome.Runs).To(HaveExactElements(And(
			HaveField("Outcome", result.Inconclusive),
			HaveField("Message", And(ContainSubstring("never started"), ContainSubstring(why))),
		)), outcome.Text)
	},
		Entry("with no image", map[string]any{"image": "localhost/absent:dev", "imagePullPolicy": "Never"}, "ErrImageNeverPull"),
		Entry("with a wrong argument", map[string]any{"args": []any{"no-such-specimen"}}, "usage: specimen NAME"),
	)
})

// deadline counts from when the controller is idle, so it need not cover the start of a pod.
const deadline = 6 * time.Second

var notInName = regexp.MustCompile(`[^a-zA-Z]+`)

// expectPassed is stricter than the exit status: a note on a correct controller is a false alarm too.
func expectPassed(outcome kindsuite.Outcome, runs int) {
	GinkgoHelper()
	Expect(outcome.Summary).To(Equal(result.Summary{Runs: runs, Passed: runs}), outcome.Text)
	Expect(outcome.Notes).To(BeEmpty(), outcome.Text)
}

func expectFinding(outcome kindsuite.Outcome, class result.Class) result.Finding {
	GinkgoHelper()
	Expect(outcome.Summary.Inconclusive).To(BeZero(), outcome.Text)
	Expect(len(outcome.Findings) == 1 && outcome.Findings[0].Class == class).To(BeTrue(), "want one finding of class %s\n%s", class, outcome.Text)
	Expect(outcome.Text).To(MatchRegexp(`reconverge run \S+ --cluster kind .*--deploy \S+\n`))
	return outcome.Findings[0]
}
