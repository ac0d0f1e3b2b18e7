package harness_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconverge/reconverge/fixtures/specimens"
	v1 "github.com/reconverge/reconverge/fixtures/specimens/api/v1"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

var _ = Describe("a suite", func() {
	working := controlling(setsReady)

	It("installs its CRDs, and takes typed objects of its scheme", func() {
		suite := harness.Suite{
			Setup: specimens.HotLoop.Setup(specimens.Options{Mended: true}), Scheme: specimens.Scheme(), CRDs: []string{"../fixtures/specimens/crds"},
		}
		s := &scenario.Scenario{Metadata: scenario.Metadata{Name: "typed"}, Spec: scenario.Spec{
			Steps:  []scenario.Step{{Apply: suite.Objects(&v1.Widget{ObjectMeta: metav1.ObjectMeta{Name: "demo"}})}},
			Expect: []scenario.Expectation{{Object: &scenario.Ref{Kind: "Widget"}, Condition: &scenario.Condition{Type: "Ready"}}},
		}}
		Expect(suite.Run(GinkgoT(), s).Passed).To(Equal(1))
		Expect(s.Spec.CRDs).To(BeEmpty(), "the caller's scenario is left as it is")
	})

	It("passes the options of Configure to the manager", func() {
		suite := polling(0)
		suite.Configure = func(options *manager.Options) { options.Cache = cache.Options{SyncPeriod: new(time.Hour)} }
		Expect(suite.Run(observe(), endsReady(apply(app), apply(token))).Findings).To(finding("slow", "recovers by itself"))
	})

	It("puts its rules and conditions into replay files", func() {
		suite := polling(0)
		suite.Rules = map[string]scenario.RuleMode{"race": scenario.RuleFail}
		suite.Healthy, suite.Final = []scenario.KindCondition{{Type: "Serving"}}, []scenario.KindCondition{{Type: "Denied"}}
		Expect(suite.Run(observe(), endsReady(apply(app), apply(token))).Findings).To(ConsistOf(HaveField("Replay",
			MatchRegexp(`rules:\s+race: fail\s+healthy:\s+- {type: Serving}\s+final:\s+- {type: Denied}`))))
	})

	It("fails on a step that its mode cannot take, and says so", func() {
		replicated := endsReady(apply(app))
		replicated.Spec.Subject.Replicas = 2
		t := observe()
		Expect(working.Run(t, replicated).Inconclusive).To(Equal(1))
		Expect(t.failure).To(ContainSubstring("without leader election"))
	})

	DescribeTable("fails on bad input",
		func(try func(harness.T), want string) {
			t := observe()
			try(t)
			Expect(t.failure).To(ContainSubstring(want))
		},
		Entry("no setup", func(t harness.T) { harness.Suite{}.Run(t, endsReady(apply(app))) }, "Suite.Setup is nil"),
		Entry("an unknown rule", func(t harness.T) {
			harness.Suite{Setup: working.Setup, Rules: map[string]scenario.RuleMode{"clok": scenario.RuleOff}}.Explore(t, objects(app))
		}, `did you mean "clock"?`),
		Entry("too much coverage", func(t harness.T) { harness.Suite{Setup: working.Setup, MinCoverage: 101}.Explore(t, objects(app)) }, "Suite.MinCoverage"),
		Entry("no scenario", func(t harness.T) { working.Run(t) }, "no scenario"),
		Entry("one name twice", func(t harness.T) { working.Run(t, endsReady(apply(app)), endsReady(apply(app))) }, "two scenarios are named"),
		Entry("an empty step", func(t harness.T) { working.Run(t, endsReady(scenario.Step{})) }, "step"),
		Entry("a missing file", func(t harness.T) { working.RunFiles(t, "nowhere.yaml") }, "nowhere.yaml"),
		Entry("no objects", func(t harness.T) { working.Explore(t, nil) }, "no object to explore with"),
		Entry("missing CRDs", func(t harness.T) {
			harness.Suite{Setup: working.Setup, CRDs: []string{"nowhere"}}.Explore(t, objects(app))
		}, "nowhere"),
		Entry("schedules in real time", func(t harness.T) {
			harness.Suite{Setup: working.Setup, RealTime: true, Schedules: 1}.Explore(t, objects(app))
		}, "cannot be imposed in real time"),
	)

	Context("makes a spec of each scenario file", func() {
		BeforeEach(func() {
			Expect(CurrentSpecReport().LeafNodeText).To(Equal("labelled"))
			Expect(CurrentSpecReport().Labels()).To(ConsistOf("example.com-tier:smoke"))
		})
		working.Specs("testdata/labelled.yaml")
	})
})

var _ = It("Specs ends the suite when a scenario does not load", func() {
	Expect(func() { harness.Suite{}.Specs("testdata/missing.yaml") }).To(PanicWith(ContainSubstring("missing.yaml")))
})

var _ = Describe("typed objects", func() {
	It("get their kind, and keep only a status that is set", func() {
		converted := objects(&appsv1.StatefulSet{}, &appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{Replicas: 1}})
		Expect(converted[0].Object).To(And(HaveKeyWithValue("apiVersion", "apps/v1"), HaveKeyWithValue("kind", "StatefulSet"), Not(HaveKey("status"))))
		Expect(converted[1].Object).To(HaveKey("status"))
	})

	It("must be in the scheme", func() {
		Expect(func() { harness.Suite{Scheme: runtime.NewScheme()}.Objects(app) }).To(PanicWith(ContainSubstring("Suite.Scheme")))
	})
})

var _ = Describe("HaveCondition", func() {
	widget := func(generation int64) *v1.Widget {
		w := &v1.Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo", Generation: generation}}
		w.Status.Conditions = []metav1.Condition{
			{Type: "Synced", Status: metav1.ConditionTrue, ObservedGeneration: 1},
			{Type: "Ready", Status: metav1.ConditionFalse, Reason: "NoBackend", Message: "db is missing", ObservedGeneration: 1},
		}
		return w
	}

	It("matches by type, on pointers, values and unstructured objects", func() {
		untyped := harness.Suite{Scheme: specimens.Scheme()}.Objects(widget(1))[0].Unstructured
		Expect([]any{widget(1), *widget(1), untyped}).To(HaveEach(And(
			harness.HaveCondition("Synced", metav1.ConditionTrue),
			harness.HaveConditionWithReason("Ready", metav1.ConditionFalse, "NoBackend"),
			Not(harness.HaveConditionWithReason("Ready", metav1.ConditionFalse, "Other")),
			Not(harness.HaveCondition("Ready", metav1.ConditionTrue)),
			Not(harness.HaveCondition("Absent", metav1.ConditionFalse)),
		)))
	})

	It("does not match a stale condition, and says why", func() {
		matcher := harness.HaveCondition("Synced", metav1.ConditionTrue)
		Expect(matcher.Match(widget(2))).To(BeFalse())
		Expect(matcher.FailureMessage(widget(2))).To(ContainSubstring("observedGeneration 1 is behind generation 2"))
	})

	It("refuses what is no object", func() {
		for _, actual := range []any{nil, (*v1.Widget)(nil), "demo", struct{}{}} {
			Expect(harness.HaveCondition("Ready", metav1.ConditionTrue).Match(actual)).Error().To(HaveOccurred())
		}
	})
})
