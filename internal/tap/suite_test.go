package tap_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/fixtures/wswatch"
	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/tap"
	"github.com/reconverge/reconverge/internal/tap/inject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
)

func TestTap(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "tap")
}

var (
	ctx      = context.Background()
	upstream *rest.Config
	direct   *kubernetes.Clientset
)

var _ = BeforeSuite(func() {
	klog.SetLogger(GinkgoLogr)
	DeferCleanup(proc.Cleanup)
	provider := testenv.Provider()
	DeferCleanup(provider.Close)
	config, stop, err := provider.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(stop)
	upstream = rest.CopyConfig(config)
	upstream.QPS = -1
	direct = kubernetes.NewForConfigOrDie(upstream)
})

func kindOf(resource schema.GroupResource) (string, bool) {
	kind, ok := map[string]string{
		"configmaps": "ConfigMap", "namespaces": "Namespace", "leases": "Lease", "events": "Event", "widgets": "Widget",
	}[resource.Resource]
	return kind, ok
}

// rig is a tap, and a namespace of its own.
type rig struct {
	*tap.Tap
	faults    *inject.Set
	recorder  *trace.Recorder
	namespace string
	// direct bypasses the tap.
	direct typedcorev1.ConfigMapInterface

	mu    sync.Mutex
	calls []string
}

func newRig(changes ...func(*tap.Options)) *rig {
	namespace := must(direct.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "tap-"}}, metav1.CreateOptions{}))
	r := &rig{recorder: trace.NewRecorder(func() time.Duration { return 0 }), namespace: namespace.Name}
	r.faults, r.direct = inject.New(r.recorder), direct.CoreV1().ConfigMaps(r.namespace)
	note := func(call string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.calls = append(r.calls, call)
	}
	options := tap.Options{
		Upstream: upstream, Recorder: r.recorder, Faults: r.faults, KindOf: kindOf,
		Wrote: func(key object.Key, revision uint64) { note(fmt.Sprintf("wrote %s %d", key.Name, revision)) },
		Kill:  func(client string) { note("kill " + client) },
	}
	for _, change := range changes {
		change(&options)
	}
	r.Tap = must(tap.New(options))
	DeferCleanup(r.Close)
	return r
}

// wire is one way to reach the tap.
type wire struct{ protocol, contentType string }

var (
	usual = wire{"h2", runtime.ContentTypeProtobuf}
	// sockets opens a WebSocket for each watch.
	sockets = wire{"WebSocket", runtime.ContentTypeJSON}
	wires   = []wire{usual, {"http/1.1", runtime.ContentTypeJSON}, {"no socket", runtime.ContentTypeProtobuf}}
)

func (r *rig) config(w wire) *rest.Config {
	config := &rest.Config{Host: "http://tap.invalid", Transport: r.RoundTripper("one")}
	if w.protocol != "no socket" {
		config = must(clientcmd.RESTConfigFromKubeConfig(must(r.Kubeconfig("one"))))
		config.NextProtos = []string{w.protocol}
	}
	config.ContentType, config.QPS = w.contentType, -1
	if w == sockets {
		config.NextProtos = nil
		return wswatch.Config(config)
	}
	return config
}

func (r *rig) client(w wire) *kubernetes.Clientset { return kubernetes.NewForConfigOrDie(r.config(w)) }

func (r *rig) maps(w wire) typedcorev1.ConfigMapInterface {
	return r.client(w).CoreV1().ConfigMaps(r.namespace)
}

func (r *rig) arm(text string) {
	GinkgoHelper()
	var fault chaos.Fault
	Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &fault)).To(Succeed())
	Expect(fault.Validate()).To(Succeed())
	r.faults.Arm(fault)
}

// add creates a ConfigMap as a step would.
func (r *rig) add(name string) *corev1.ConfigMap {
	created := must(r.direct.Create(ctx, configMap(name), metav1.CreateOptions{}))
	r.Changed(changeOf(nil, created))
	return created
}

func (r *rig) busy() bool { return r.Status().Busy }

func (r *rig) callbacks() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.calls...)
}

// recorded gives the events of one type as "verb name code text", without the empty parts.
func (r *rig) recorded(kind trace.Type) (lines []string) {
	for _, e := range r.recorder.Events() {
		if e.Type != kind {
			continue
		}
		line := e.Verb
		for _, part := range []string{e.Object.Name, e.Subresource, strconv.Itoa(e.Code), e.Text} {
			if part != "" && (part != "0" || kind == trace.Request) {
				line += " " + part
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func changeOf(before, after *corev1.ConfigMap) object.Change {
	convert := func(typed *corev1.ConfigMap) *unstructured.Unstructured {
		if typed == nil {
			return nil
		}
		obj := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(typed))}
		obj.SetAPIVersion("v1")
		obj.SetKind("ConfigMap")
		return obj
	}
	return object.Change{Old: convert(before), New: convert(after), Revision: must(strconv.ParseUint(after.ResourceVersion, 10, 64))}
}

// open sends a GET with headers given as name, value. The spec's end closes the body.
func open(config *rest.Config, path string, headers ...string) *http.Response {
	GinkgoHelper()
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(config.Host, "/")+path, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := must(must(rest.HTTPClientFor(config)).Do(request))
	DeferCleanup(func() { reply.Body.Close() })
	return reply
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func errOf[T any](_ T, err error) error { return err }
