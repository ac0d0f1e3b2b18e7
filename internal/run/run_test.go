package run_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A run", Ordered, func() {
	var pool *cluster.Pool
	var quirk string
	BeforeAll(func() {
		var err error
		quirk, err = gexec.Build("github.com/reconverge/reconverge/fixtures/cmd/quirk")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(gexec.CleanupBuildArtifacts)
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		pool = cluster.NewPool(provider, 1)
		DeferCleanup(pool.Close)
	})

	const (
		source  = `{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}}`
		value   = `{apply: {apiVersion: v1, kind: Secret, metadata: {name: value}, stringData: {k: hunter2}}}`
		hasCopy = `[{object: {kind: ConfigMap, name: copy}, fields: {data: {length: "7"}}}]`
	)
	carryOut := func(ctx context.Context, habit, spec string) (*judge.Observation, error) {
		GinkgoHelper()
		server, err := pool.Acquire(ctx)
		Expect(err).NotTo(HaveOccurred())
		defer pool.Release(server)
		launcher := subject.Command{Args: []string{quirk, habit, "127.0.0.1:{port}"}}
		return run.Run(ctx, server, testobj.Scenario(spec).Spec, run.Options{Launcher: launcher, Within: 2 * time.Second})
	}

	It("records the state in which the controller was stuck, and the one after a restart", func(ctx SpecContext) {
		seen, err := carryOut(ctx, "blind", "\n steps: ["+source+", "+value+"]\n expect: "+hasCopy)
		Expect(err).NotTo(HaveOccurred())
		Expect(seen).To(And(HaveField("Waited", true), HaveField("End.Misses", HaveLen(1)), HaveField("Settled.Misses", BeEmpty())))
	})

	It("says who made each change, and for which resource each request was", func(ctx SpecContext) {
		const owned = `{apply: {apiVersion: apps/v1, kind: Deployment, metadata: {name: app, ownerReferences: [{apiVersion: v1, kind: Secret, name: value}]}, ` +
			`spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}}`
		seen, err := carryOut(ctx, "plain", "\n workloads: ready\n steps: ["+value+", "+source+", "+owned+", {delete: {kind: Secret, name: value}}]")
		Expect(err).NotTo(HaveOccurred())
		var changes []string
		for _, e := range seen.Events {
			if e.Type == trace.Change {
				changes = append(changes, fmt.Sprint(e.Actor, " ", e.Verb, " ", e.Object.Name))
			}
		}
		Expect(changes).To(ContainElements("steps created source", "controller created copy", "workloads updated app", "steps deleted value", "cluster deleted app"))
		Expect(seen.Writes()).To(HaveEach(And(HaveField("Actor", trace.ByController), HaveField("Resource", "configmaps"))))
	})

	DescribeTable("keeps the controller from working", func(ctx SpecContext, stop, start string) {
		absent := `{expect: {object: {kind: ConfigMap, name: copy}, absent: true}}`
		seen, err := carryOut(ctx, "plain", "\n steps: ["+strings.Join([]string{stop, value, source, absent, start}, ", ")+"]\n expect: "+hasCopy)
		Expect(err).NotTo(HaveOccurred())
		Expect(seen).To(And(HaveField("AtStep", 0), HaveField("End.Misses", BeEmpty()), HaveField("Crashes", BeEmpty())))
	},
		Entry("from stop until start", "stop", "start"),
		Entry("from pause until resume", "pause", "resume"),
		Entry("from pause until a restart", "pause", "{restart: {kill: true}}"),
	)

	It("ends with a controller that ends", func(ctx SpecContext) {
		seen, err := carryOut(ctx, "quits", "\n steps: ["+source+", "+value+"]")
		Expect(err).NotTo(HaveOccurred())
		Expect(seen.Crashes).To(ConsistOf(And(HaveField("Step", 2), HaveField("Lasting", true))))
	})

	It("refuses a step that needs more than it has, by its line", func(ctx SpecContext) {
		Expect(carryOut(ctx, "plain", "\n steps:\n - rollout")).Error().To(MatchError(ContainSubstring("scenario.yaml:6: the step rollout needs")))
	})
})
