package cluster_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

const patience = "3m"

func controllerManager() string {
	binary := filepath.Join(must(envtest.Assets(ctx, nil)), "kube-controller-manager")
	if _, err := os.Stat(binary); err != nil {
		Skip("the control plane's binaries include no kube-controller-manager")
	}
	return binary
}

func startManager(binary string, cfg *rest.Config, controllers string) *proc.Process {
	kubeconfig := filepath.Join(must(proc.TempDir("manager")), "kubeconfig")
	Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"it": {Server: cfg.Host, CertificateAuthorityData: cfg.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"it": {Token: cfg.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"it": {Cluster: "it", AuthInfo: "it"}},
		CurrentContext: "it",
	}, kubeconfig)).To(Succeed())
	manager := must(proc.Start(proc.Spec{Command: []string{
		binary, "--kubeconfig=" + kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--controllers=" + controllers,
	}}))
	DeferCleanup(func() { manager.Stop(0) })
	return manager
}

// supervisor runs the API server with its watch cache, and again whenever it has ended and is not held.
const supervisor = `#!/bin/sh
here=$(dirname "$0")
while :; do
	"$here/real" "$@" --watch-cache=true &
	echo $! >"$here/pid"
	wait
	while [ -e "$here/hold" ]; do sleep 0.1; done
done
`

// stock is an API server with its watch cache on, and a controller manager.
type stock struct {
	config *rest.Config
	dir    string
	site   cluster.Site
}

func startStock() *stock {
	binary := controllerManager()
	s := &stock{dir: must(proc.TempDir("stock"))}
	Expect(os.Symlink(filepath.Join(filepath.Dir(binary), "kube-apiserver"), filepath.Join(s.dir, "real"))).To(Succeed())
	Expect(os.WriteFile(filepath.Join(s.dir, "kube-apiserver"), []byte(supervisor), 0o700)).To(Succeed())
	GinkgoT().Setenv("KUBEBUILDER_ASSETS", s.dir)
	servers := testenv.Provider()
	DeferCleanup(servers.Close)
	var err error
	s.config, _, err = servers.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	s.config.QPS, s.config.WarningHandler = -1, rest.NoWarnings{}
	startManager(binary, s.config, "garbagecollector,namespace,serviceaccount,root-ca-cert-publisher,"+
		"deployment,replicaset,endpoint,endpointslice,clusterrole-aggregation")
	Eventually(s.as("test").exists, patience).WithArguments(configMap("kube-root-ca.crt")).Should(BeTrue())
	return s
}

// crash kills the API server, which stays away until back is called.
func (s *stock) crash() (back func()) {
	hold := filepath.Join(s.dir, "hold")
	Expect(os.WriteFile(hold, nil, 0o600)).To(Succeed())
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.dir, "pid")))))))
	Expect(syscall.Kill(pid, syscall.SIGKILL)).To(Succeed())
	return func() { Expect(os.Remove(hold)).To(Succeed()) }
}

func (s *stock) Start(context.Context) (*rest.Config, func(), error) { return s.config, func() {}, nil }
func (s *stock) Site() cluster.Site                                  { return s.site }

// open lends the cluster for the rest of the spec.
func (s *stock) open(site cluster.Site) (*cluster.Pool, *cluster.Cluster) {
	pool := cluster.NewPool(&stock{config: s.config, site: site}, 1)
	DeferCleanup(pool.Close)
	return pool, must(pool.Acquire(ctx))
}

// writer is a client that the cluster under test knows nothing of.
type writer struct{ client dynamic.Interface }

func (s *stock) as(manager string) writer {
	config := rest.CopyConfig(s.config)
	config.UserAgent = manager
	return writer{dynamic.NewForConfigOrDie(config)}
}

func (w writer) on(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	return w.client.Resource(resource).Namespace(obj.GetNamespace())
}

func (w writer) create(obj *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	return must(w.on(obj).Create(ctx, obj, metav1.CreateOptions{}))
}

func (w writer) get(obj *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	return must(w.on(obj).Get(ctx, obj.GetName(), metav1.GetOptions{}))
}

func (w writer) exists(obj *unstructured.Unstructured) bool {
	GinkgoHelper()
	return len(must(w.on(obj).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + obj.GetName()})).Items) > 0
}

func (w writer) patch(obj *unstructured.Unstructured, format string, args ...any) *unstructured.Unstructured {
	GinkgoHelper()
	return must(w.on(obj).Patch(ctx, obj.GetName(), types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{}))
}

func (w writer) delete(obj *unstructured.Unstructured) {
	GinkgoHelper()
	Expect(w.on(obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{})).To(Succeed())
}

func (w writer) pods(namespace string) []unstructured.Unstructured {
	GinkgoHelper()
	return must(w.on(core("Pod", namespace, "any")).List(ctx, metav1.ListOptions{})).Items
}

func core(kind, namespace, name string) *unstructured.Unstructured {
	return parse(`{apiVersion: v1, kind: %s, metadata: {namespace: %q, name: %s}}`, kind, namespace, name)
}

func deployment(namespace, name string) *unstructured.Unstructured {
	return parse(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %[2]s}, spec: {replicas: 2,
		selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: c, image: i}]}}}}`, namespace, name)
}

func ownedBy(obj, owner *unstructured.Unstructured) *unstructured.Unstructured {
	obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}})
	return obj
}

// shown returns the paths in the snapshot, once the mirror has seen every write of anyone's.
func shown(on *cluster.Cluster) []string {
	GinkgoHelper()
	on.Mirror.Wrote(object.Key{}, 0)
	Expect(on.Mirror.Sync(ctx)).To(Succeed())
	return paths(on.Mirror.Snapshot())
}

func paths(all []*unstructured.Unstructured) (found []string) {
	for _, obj := range all {
		found = append(found, object.KeyOf(obj).Path())
	}
	return found
}

// heard subscribes, and returns what ends the subscription and gives the paths that it was told of.
func heard(on *cluster.Cluster) func() map[string]bool {
	told := map[string]bool{}
	cancel := on.Mirror.Subscribe(func(change object.Change) { told[change.Key().Path()] = true })
	return func() map[string]bool { cancel(); return told }
}

func applyOn(on *cluster.Cluster, all ...*unstructured.Unstructured) {
	GinkgoHelper()
	for _, obj := range all {
		Expect(on.Writer.Apply(ctx, obj)).To(Succeed())
	}
}

// The specs share one cluster, since it takes long to start. The last of them restarts it.
var _ = Describe("A cluster with a controller manager", Label("sites"), Ordered, ContinueOnFailure, func() {
	s := &stock{}
	BeforeAll(func() { *s = *startStock() })
	Context("that is the harness's own", func() { fullSpecs(s) })
	Context("that is borrowed", func() { borrowedSpecs(s) })
	Context("with parts that fail", func() { outageSpecs(s) })
})
