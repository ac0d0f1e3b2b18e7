package controller_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconverge/reconverge/controller"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

// Every controller in this suite acts as this account, and so has only the generated RBAC.
const account = "system:serviceaccount:apikey-system:apikey-controller"

var (
	server *cluster.Cluster
	admin  client.Client
	scheme = runtime.NewScheme()
	ctx    = context.Background()
)

func TestController(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Controller")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	DeferCleanup(gexec.CleanupBuildArtifacts)
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	config, stop, err := provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(stop)
	server, err = cluster.Connect(ctx, config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Close)
	Expect(controller.AddToScheme(scheme)).To(Succeed())
	admin, err = client.New(server.Config(), client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
})

// cleanCluster gives a spec these CRDs or else our own, the RBAC and the namespaces.
func cleanCluster(crds ...string) {
	GinkgoHelper()
	if len(crds) == 0 {
		crds = []string{"config/crd/*", "../fixtures/crds/*"}
	}
	Expect(server.Cleaner.Reset(ctx)).To(Succeed())
	Expect(server.Writer.SetCRDs(ctx, load(crds...))).To(Succeed())
	for _, o := range load("config/rbac/*", "../fixtures/apikey/0-*") {
		Expect(server.Writer.Apply(ctx, o)).To(Succeed())
	}
}

func load(patterns ...string) (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	for _, pattern := range patterns {
		paths, err := filepath.Glob(pattern)
		Expect(err).NotTo(HaveOccurred())
		Expect(paths).NotTo(BeEmpty(), pattern)
		for _, path := range paths {
			file, err := os.Open(path)
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(file.Close)
			for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
				o := &unstructured.Unstructured{}
				err := decoder.Decode(o)
				if errors.Is(err, io.EOF) {
					break
				}
				Expect(err).NotTo(HaveOccurred(), path)
				if len(o.Object) > 0 {
					objects = append(objects, o)
				}
			}
		}
	}
	return objects
}
