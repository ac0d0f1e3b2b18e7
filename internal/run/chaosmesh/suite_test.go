package chaosmesh

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

func TestChaosMesh(t *testing.T) {
	log.SetLogger(logr.Discard())
	if _, err := os.Stat(crdFolder); err != nil {
		t.Log(noCRDs)
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chaos Mesh")
}

const (
	crdFolder = "../../../../shared/crds/chaos-mesh"
	noCRDs    = "skipping the checks on an API server: Chaos Mesh's CRDs are not in ../shared/crds/chaos-mesh"
)

// config leads to a real API server that has Chaos Mesh's CRDs, and nothing else of it.
var (
	config *rest.Config
	direct client.Client
)

var _ = BeforeSuite(func(ctx SpecContext) {
	if _, err := os.Stat(crdFolder); err != nil {
		return
	}
	DeferCleanup(proc.Cleanup)
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	var err error
	config, _, err = provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	c := must(cluster.Connect(ctx, config))
	defer c.Close()
	var crds []*unstructured.Unstructured
	for _, crd := range must(scenariofile.LoadObjects(crdFolder)) {
		crds = append(crds, crd.Unstructured)
	}
	Expect(c.Writer.SetCRDs(ctx, crds)).To(Succeed())
	direct = must(client.New(config, client.Options{}))
})

func needCRDs() {
	if config == nil {
		Skip(noCRDs)
	}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func manifest(kind, spec string) string {
	return "{apiVersion: chaos-mesh.org/v1alpha1, kind: " + kind + ", metadata: {name: mine}, spec: {mode: one, selector: {}, " + spec + "}}"
}

// trialOf takes the value of an experiment step.
func trialOf(text string) run.Trial {
	GinkgoHelper()
	step := testobj.Scenario("\n steps: [{experiment: " + text + "}]").Spec.Steps[0]
	return run.Trial{
		Experiment: *step.Experiment, Source: step.Source, Config: config, Namespace: "default", Container: "manager",
		Selector: &metav1.LabelSelector{
			MatchLabels:      map[string]string{"app": "subject"},
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: "In", Values: []string{"a"}}},
		},
		Note: func(text string) { Fail("nothing can have happened, but the trace says: " + text) },
		Wait: func(_ context.Context, span time.Duration) error { time.Sleep(span); return nil },
	}
}

func podChaos() []unstructured.Unstructured {
	GinkgoHelper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "chaos-mesh.org/v1alpha1", "kind": "PodChaosList"}}
	Expect(direct.List(context.Background(), list)).To(Succeed())
	return list.Items
}
