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

func reconverge(ctx context.Context, name, deploy, file string, wantStatus int) (report result.Report) {
	GinkgoHelper()
	Eventually(ctx, start(name, deploy, file)).WithTimeout(patience).Should(gexec.Exit(wantStatus))
	data, err := os.ReadFile(filepath.Join(outOf(name), "report.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(data, &report)).To(Succeed())
	return report
}

// passes also wants proof that the experiment struck.
func passes(ctx context.Context, name, deploy, file string) {
	GinkgoHelper()
	report := reconverge(ctx, name, deploy, file, result.ExitPassed)
	Expect(report.Notes).To(BeEmpty())
	Expect(report.Runs).To(HaveEach(HaveField("Fired", HaveLen(1))))
	GinkgoWriter.Println("fired:", report.Runs[0].Fired[0])
}

// podChaos lists the experiments that the suite's runs make.
func podChaos(ctx context.Context) ([]unstructured.Unstructured, error) {
	resource := schema.GroupVersionResource{Group: "chaos-mesh.org", Version: "v1alpha1", Resource: "podchaos"}
	var all []unstructured.Unstructured
	for _, namespace := range []string{"default", "apikey-system", "specimen-system"} {
		list, err := dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		all = append(all, list.Items...)
	}
	return all, nil
}

var _ = AfterEach(func(ctx SpecContext) { Expect(podChaos(ctx)).To(BeEmpty()) })

var _ = DescribeTable("The reference controller passes", func(ctx SpecContext, name string, needsDaemon bool) {
	if needsDaemon && !hasDaemon(ctx) {
		Skip(noDaemon)
	}
	passes(ctx, name, reference, "scenarios/chaos/apikey/"+name+".yaml")
},
	Entry("a pod kill", Label("pod-kill"), "pod-kill", false),
	Entry("a pod failure", Label("pod-failure"), "pod-failure", false),
	Entry("a partition", Label("daemon"), "partition", true),
	Entry("a delay", Label("daemon"), "delay", true),
	Entry("a clock skew", Label("daemon"), "clock-skew", true),
)

var _ = Describe("Under a pod kill", Label("specimen"), Ordered, func() {
	var replay string

	It("the specimen that keeps its state in memory fails", func(ctx SpecContext) {
		report := reconverge(ctx, "memory-only", specimen, "scenarios/chaos/specimens/memory-only.yaml", result.ExitFindings)
		Expect(report.Findings).To(HaveLen(1))
		finding := report.Findings[0]
		Expect(finding.Class).To(Equal(result.Wedged))
		Expect(finding.Message).To(And(ContainSubstring("demo-blue"), ContainSubstring("pod kill")))
		replay = filepath.Join(outOf("memory-only"), finding.Replay)
	})

	It("its twin passes the finding's replay file", func(ctx SpecContext) {
		passes(ctx, "memory-only-mended", twin, replay)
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
		Eventually(ctx, podChaos).WithTimeout(patience).WithPolling(time.Second).Should(ContainElement(injected))
		uid := must(podChaos(ctx))[0].GetUID()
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
