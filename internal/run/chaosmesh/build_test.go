package chaosmesh

import (
	"math/rand/v2"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

var _ = Describe("A shorthand", func() {
	apiServer := []string{"192.0.2.1:443"}
	// accepted asks the CRD, and the code of Chaos Mesh's admission webhook.
	accepted := func(ctx SpecContext, trial run.Trial) {
		GinkgoHelper()
		needCRDs()
		e := must(build(trial, apiServer))
		typed := v1alpha1.AllKinds()[e.GetKind()].SpawnObject().(v1alpha1.InnerObject)
		Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(e.Object, typed, true)).To(Succeed())
		Expect(typed.ValidateCreate(ctx, typed)).To(BeEmpty())
		Expect(direct.Create(ctx, e.Unstructured, client.FieldValidation("Strict"), client.DryRunAll)).To(Succeed())
	}

	DescribeTable("aims at the controller's pods, and is valid", func(ctx SpecContext, text, kind, spec string) {
		e := must(build(trialOf(text), apiServer))
		Expect(e.GetKind()).To(Equal(kind))
		Expect(yaml.Marshal(e.Object["spec"])).To(MatchYAML(`{mode: all, selector: {namespaces: [default], podPhaseSelectors: [Running],
  labelSelectors: {app: subject}, expressionSelectors: [{key: tier, operator: In, values: [a]}]}, ` + spec + `}`))
		accepted(ctx, trialOf(text))
	},
		EntryDescription("%[1]s"),
		Entry(nil, "{type: podKill}", "PodChaos", "action: pod-kill"),
		Entry(nil, "{type: podFailure}", "PodChaos", "action: pod-failure, duration: 30s"),
		Entry(nil, "{type: partition, duration: 90s}", "NetworkChaos",
			"action: partition, duration: 1m30s, direction: to, externalTargets: ['192.0.2.1:443']"),
		Entry(nil, "{type: delay, latency: 1.5s}", "NetworkChaos", "action: delay, duration: 30s, direction: to, "+
			"externalTargets: ['192.0.2.1:443'], delay: {latency: 1500000us, correlation: '0', jitter: 0ms}"),
		Entry(nil, "{type: clockSkew, offset: -10m}", "TimeChaos", "duration: 30s, timeOffset: -10m0s, clockIds: [CLOCK_REALTIME], containerNames: [manager]"),
	)

	It("is valid for any times that a scenario allows", func(ctx SpecContext) {
		random := rand.New(rand.NewPCG(1, 2))
		from := func(least time.Duration) time.Duration {
			return least + time.Duration(random.Int64N(int64(time.Hour-least)))>>random.IntN(40)
		}
		delay, skew := trialOf("{type: delay, latency: 1s}"), trialOf("{type: clockSkew, offset: 1s}")
		for range 25 {
			delay.Duration.Duration, delay.Latency.Duration = from(time.Second), from(time.Microsecond)
			skew.Duration.Duration, skew.Offset.Duration = from(time.Second), -from(time.Nanosecond)
			accepted(ctx, delay)
			accepted(ctx, skew)
		}
	})

	It("finds the API server at its Service and behind it", func(ctx SpecContext) {
		needCRDs()
		slice := testobj.Parse(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
  metadata: {namespace: default, name: second, labels: {kubernetes.io/service-name: kubernetes}},
  endpoints: [{addresses: [192.0.2.7]}], ports: [{port: 6443}]}`)
		Expect(direct.Create(ctx, slice)).To(Succeed())
		// The server creates its Service some time after it is ready.
		Eventually(ctx, apiServerAddresses).WithArguments(direct).WithTimeout(time.Minute).
			Should(ContainElements("192.0.2.7:6443", HaveSuffix(".1:443")))
	})
})

var _ = Describe("A user's experiment", func() {
	DescribeTable("lasts", func(text, written string, duration time.Duration) {
		e := must(build(trialOf(text), nil))
		inSpec, _, _ := unstructured.NestedString(e.Object, "spec", "duration")
		Expect(inSpec).To(Equal(written))
		Expect(e.duration).To(Equal(duration))
	},
		Entry("as long as it says", manifest("PodChaos", "action: pod-failure, duration: 90s"), "90s", 90*time.Second),
		Entry("as long as the step says", "{duration: 5s, manifest: "+manifest("TimeChaos", "duration: 9h")+"}", "5s", 5*time.Second),
		Entry("30s if neither does", manifest("StressChaos", ""), "30s", 30*time.Second),
		Entry("30s if its kind is unknown", manifest("NewChaos", ""), "30s", 30*time.Second),
		Entry("no time if there is no recovery", manifest("PodChaos", "action: container-kill, duration: 5s"), "5s", time.Duration(0)),
	)

	It("loses what an earlier life left on it", func() {
		trial := trialOf(`{apiVersion: chaos-mesh.org/v1alpha1, kind: PodChaos, metadata: {name: a, finalizers: [chaos-mesh/records]},
   spec: {action: pod-kill}, status: {conditions: [{type: AllInjected, status: "True"}]}}`)
		e := must(build(trial, nil))
		Expect(e.Object).NotTo(HaveKey("status"))
		Expect(e.GetFinalizers()).To(BeEmpty())
		Expect(trial.Manifest[0].Object).To(HaveKey("status"), "the scenario itself must not change")
	})
})
