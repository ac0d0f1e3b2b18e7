package cluster_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

func TestCluster(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "cluster")
}

var (
	ctx      = context.Background()
	provider *envtest.Provider
	c        *cluster.Cluster
	direct   dynamic.Interface // Writes that c knows nothing of, like a controller's.

	configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	widgetCRD  = crd("Widget", "a.example.com")
)

var _ = BeforeSuite(func() {
	DeferCleanup(proc.Cleanup)
	provider = testenv.Provider()
	DeferCleanup(provider.Close)
	cfg, _, err := provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	c, err = cluster.Connect(ctx, cfg)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(c.Close)
	direct = dynamic.NewForConfigOrDie(c.Config())
})

var _ = BeforeEach(func() {
	c.Mirror.Wrote(object.Key{}, 0)
	Expect(c.Cleaner.Reset(ctx)).To(Succeed())
	Expect(c.Writer.SetCRDs(ctx, []*unstructured.Unstructured{widgetCRD})).To(Succeed())
})

func parse(format string, args ...any) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), obj); err != nil {
		panic(err)
	}
	return obj
}

func crd(kind, group string) *unstructured.Unstructured {
	return parse(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[3]s}
spec:
  group: %[3]s
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}, color: {type: string}}}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, kind, strings.ToLower(kind)+"s", group)
}

func mustApply(format string, args ...any) object.Key {
	GinkgoHelper()
	obj := parse(format, args...)
	Expect(c.Writer.Apply(ctx, obj)).To(Succeed())
	return object.KeyOf(obj)
}

func configMap(name string) *unstructured.Unstructured {
	return parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s}}`, name)
}

func widget(rest string) *unstructured.Unstructured {
	return parse(`{apiVersion: a.example.com/v1, kind: Widget, metadata: {name: w}, %s}`, rest)
}

// synced returns the snapshot by path, such as ConfigMap/default/a.
func synced() map[string]*unstructured.Unstructured {
	GinkgoHelper()
	Expect(c.Mirror.Sync(ctx)).To(Succeed())
	return byPath(c.Mirror.Snapshot())
}

func byPath(all []*unstructured.Unstructured) map[string]*unstructured.Unstructured {
	found := map[string]*unstructured.Unstructured{}
	for _, obj := range all {
		found[object.KeyOf(obj).Path()] = obj
	}
	return found
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// tell reports a direct write as the tap would.
func tell(result *unstructured.Unstructured, err error) {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	c.Mirror.Wrote(object.KeyOf(result), must(strconv.ParseUint(result.GetResourceVersion(), 10, 64)))
}

// history subscribes for the rest of the spec. A subscriber that dawdles keeps the mirror behind.
func history(dawdle func()) func() []object.Change {
	var mu sync.Mutex
	var changes []object.Change
	DeferCleanup(c.Mirror.Subscribe(func(change object.Change) {
		dawdle()
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, change)
	}))
	return func() []object.Change {
		mu.Lock()
		defer mu.Unlock()
		return changes
	}
}
