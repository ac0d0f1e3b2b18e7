package chaos_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/result"
)

const (
	reference = "controller/config"
	specimen  = "fixtures/deploy/memory-only"
	twin      = "fixtures/deploy/memory-only-mended"

	identityTwin = "fixtures/deploy/lost-identity-mended"
	slowIdentity = "scenarios/chaos/slow-identity"

	patience = 20 * time.Minute
)

func outOf(name string) string { return filepath.Join("out", "chaos", name) }

// start begins reconverge run, whose reports go to outOf(name).
func start(name, deploy, file string) *gexec.Session {
	GinkgoHelper()
	Expect(os.RemoveAll(outOf(name))).To(Succeed())
	command := exec.Command("bin/reconverge", "run", file,
		"--cluster", "kind", "--cluster-name", provider.Name(), "--deploy", deploy, "--out", outOf(name))
	GinkgoWriter.Println("$", command)
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Interrupt().Wait(patience) })
	return session
}

// reconverge wants to see each of the effects, in turn, before the command ends.
func reconverge(ctx context.Context, name, deploy, file string, wantStatus int, effects ...effect) (report result.Report) {
	GinkgoHelper()
	session := start(name, deploy, file)
	for _, seen := range effects {
		Eventually(ctx, func(g Gomega) {
			if session.ExitCode() != -1 {
				StopTrying("the run has ended, and the effect was not seen").Now()
			}
			seen(ctx, g)
		}).WithTimeout(patience).WithPolling(250 * time.Millisecond).Should(Succeed())
	}
	Eventually(ctx, session).WithTimeout(patience).Should(gexec.Exit(wantStatus))
	data, err := os.ReadFile(filepath.Join(outOf(name), "report.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(data, &report)).To(Succeed())
	return report
}

// passes also wants proof that the experiment struck, and says what.
func passes(ctx context.Context, name, deploy, file string, effects ...effect) (fired string) {
	GinkgoHelper()
	report := reconverge(ctx, name, deploy, file, result.ExitPassed, effects...)
	Expect(report.Notes).To(BeEmpty())
	Expect(report.Runs).To(HaveEach(HaveField("Fired", HaveLen(1))))
	GinkgoWriter.Println("fired:", report.Runs[0].Fired[0])
	return report.Runs[0].Fired[0]
}

// experiments lists those that the suite's runs make.
func experiments(ctx context.Context) ([]unstructured.Unstructured, error) {
	var all []unstructured.Unstructured
	for _, name := range []string{"podchaos", "networkchaos", "timechaos"} {
		resource := schema.GroupVersionResource{Group: "chaos-mesh.org", Version: "v1alpha1", Resource: name}
		for _, namespace := range []string{"default", "apikey-system", "specimen-system"} {
			list, err := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, err
			}
			all = append(all, list.Items...)
		}
	}
	return all, nil
}

var _ = AfterEach(func(ctx SpecContext) { Expect(experiments(ctx)).To(BeEmpty()) })

var _ = Describe("The reference controller passes", func() {
	run := func(ctx context.Context, name string, effects ...effect) {
		GinkgoHelper()
		passes(ctx, name, reference, "scenarios/chaos/apikey/"+name+".yaml", effects...)
	}

	It("a pod kill", Label("pod-kill"), func(ctx SpecContext) { run(ctx, "pod-kill") })
	It("a pod failure", Label("pod-failure"), func(ctx SpecContext) { run(ctx, "pod-failure") })

	It("a partition, in which it loses its Lease and exits", Label("daemon", "partition"), func(ctx SpecContext) {
		needDaemon(ctx)
		run(ctx, "partition", exited)
	})

	It("a delay", Label("daemon", "delay"), func(ctx SpecContext) {
		needDaemon(ctx)
		needNetem()
		run(ctx, "delay")
	})

	It("a clock skew, which shows in its Lease and then ends", Label("daemon", "clock-skew"), func(ctx SpecContext) {
		needDaemon(ctx)
		run(ctx, "clock-skew", renewsAt(-10*time.Minute), renewsAt(0))
	})
})

// catchesMemoryOnly has the specs of a scenario whose experiment, which the finding names in those words, ends the process.
func catchesMemoryOnly(name, words string) {
	var replay string

	It("the specimen that keeps its state in memory fails", func(ctx SpecContext) {
		report := reconverge(ctx, name, specimen, "scenarios/chaos/specimens/"+name+".yaml", result.ExitFindings)
		Expect(report.Findings).To(HaveLen(1))
		finding := report.Findings[0]
		Expect(finding.Class).To(Equal(result.Wedged))
		Expect(finding.Message).To(And(ContainSubstring("demo-blue"), ContainSubstring(words)))
		replay = filepath.Join(outOf(name), finding.Replay)
	})

	It("its twin passes the finding's replay file", func(ctx SpecContext) {
		passes(ctx, name+"-mended", twin, replay)
	})
}

var _ = Describe("Under a pod kill", Label("specimen"), Ordered, func() { catchesMemoryOnly("memory-only", "pod kill") })

var _ = Describe("Under a user's own", Label("own"), func() {
	Describe("container kill", Label("daemon", "container-kill"), Ordered, func() {
		BeforeEach(func(ctx SpecContext) { needDaemon(ctx) })
		catchesMemoryOnly("container-kill", "PodChaos container-kill")
	})

	It("failure of the external system, the next step waits for its return", Label("external"), func(ctx SpecContext) {
		passes(ctx, "identity-failure", slowIdentity, "scenarios/chaos/specimens/identity-failure.yaml", identityIsUpForWidget)
	})

	It("partition between two pods, both are struck", Label("daemon", "external"), func(ctx SpecContext) {
		needDaemon(ctx)
		fired := passes(ctx, "identity-partition", identityTwin, "scenarios/chaos/specimens/identity-partition.yaml")
		Expect(fired).To(And(ContainSubstring("specimen-system/specimen-"), ContainSubstring("specimen-system/identity-")))
	})
})

var _ = Describe("A run", func() {
	It("whose experiment selects nothing is inconclusive", Label("no-target"), func(ctx SpecContext) {
		report := reconverge(ctx, "no-target", twin, "scenarios/chaos/specimens/no-target.yaml", result.ExitInconclusive)
		Expect(report.Runs).To(HaveEach(HaveField("Message", ContainSubstring("selected nothing"))))
	})

	It("that is interrupted has Chaos Mesh recover, and removes its experiment", Label("interrupt"), func(ctx SpecContext) {
		session := start("interrupted", twin, "scenarios/chaos/specimens/long-failure.yaml")
		injected := HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions",
			ContainElement(And(HaveKeyWithValue("type", "AllInjected"), HaveKeyWithValue("status", "True"))))))
		Eventually(ctx, experiments).WithTimeout(patience).WithPolling(time.Second).Should(ContainElement(injected))
		uid := must(experiments(ctx))[0].GetUID()
		// The namespace, and its events with it, goes at the end of the run.
		recoveries := must(kubernetes.NewForConfigOrDie(config).CoreV1().Events("").
			Watch(ctx, metav1.ListOptions{FieldSelector: "reason=Recovered,involvedObject.uid=" + string(uid)}))
		defer recoveries.Stop()
		Eventually(ctx, session.Interrupt()).WithTimeout(patience).Should(gexec.Exit())
		Eventually(ctx, recoveries.ResultChan()).WithTimeout(time.Minute).Should(Receive())
	})
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
