package deployed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/run"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/testkit/testenv"
	"github.com/reconverge/reconverge/internal/testkit/testobj"
)

// These specs play the kubelet and the controller manager on a bare server.
var _ = Describe("After a fault", Ordered, func() {
	var on *cluster.Cluster
	var d *deployment

	BeforeAll(func(ctx SpecContext) {
		DeferCleanup(proc.Cleanup)
		provider := testenv.Provider()
		DeferCleanup(provider.Close)
		config, _, err := provider.Start(ctx)
		Expect(err).NotTo(HaveOccurred())
		on, err = cluster.Connect(ctx, config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(on.Close)
	})
	BeforeEach(func(ctx SpecContext) {
		Expect(on.Cleaner.Reset(ctx)).To(Succeed())
		launcher, err := New(objects(annotated, plain, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}`,
			`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}}}`), full)
		Expect(err).NotTo(HaveOccurred())
		made, err := launcher.New(subject.Setting{Cluster: on, Recorder: trace.NewRecorder(func() time.Duration { return 0 })})
		Expect(err).NotTo(HaveOccurred())
		d = made.(*deployment)
		DeferCleanup(d.Close)
	})

	putPod := func(ctx context.Context, name, owner, labels, container, state, address string) {
		GinkgoHelper()
		Expect(on.Writer.Apply(ctx, testobj.Parse(fmt.Sprintf(`{apiVersion: v1, kind: Pod,
  metadata: {name: %s, ownerReferences: [{apiVersion: apps/v1, %s, uid: u, controller: true}], labels: {%s}},
  spec: {containers: [{name: manager, image: i}]},
  status: {podIP: %[6]s, podIPs: [ip: %[6]s], conditions: [{type: Ready, status: "True"}],
    containerStatuses: [{name: manager, image: i, containerID: %[4]s, state: {%[5]s}}]}}`, name, owner, labels, container, state, address)))).To(Succeed())
	}
	const running, ofDeployment = "running: {}", "a: b, pod-template-hash: h"

	It("the installed pods are back once they are new and ready, and their Services lead to them", func(ctx SpecContext) {
		putDatabase := func(container, address string) {
			putPod(ctx, "db-0", "kind: StatefulSet, name: db", "app: db", container, running, address)
		}
		leadTo := func(address string) {
			Expect(on.Writer.Apply(ctx, testobj.Parse(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
  metadata: {name: db, labels: {kubernetes.io/service-name: db}}, endpoints: [addresses: [`+address+`]]}`))).To(Succeed())
		}
		putDatabase("old", "10.1.0.1")
		leadTo("10.1.0.1")
		putPod(ctx, "subject", "kind: ReplicaSet, name: annotated-h", ofDeployment, "old", running, "10.1.0.2")
		putPod(ctx, "companion", "kind: ReplicaSet, name: plain-h", ofDeployment, "old", running, "10.1.0.3")
		putPod(ctx, "stranger", "kind: StatefulSet, name: other", "", "old", running, "10.1.0.4")
		ended, err := d.installedPods(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(ended).To(ConsistOf(HaveField("Pod.Name", "companion"), HaveField("Pod.Name", "db-0")))

		putPod(ctx, "companion", "kind: ReplicaSet, name: plain-h", ofDeployment, "new", running, "10.1.0.5")
		Expect(d.checkComeback(ctx, ended)).To(MatchError("pod db-0 is not ready"))
		putDatabase("new", "10.1.0.6")
		Expect(d.checkComeback(ctx, ended)).To(MatchError(ContainSubstring("Service default/db does not lead to pod db-0")))
		leadTo("10.1.0.6")
		Expect(d.awaitComeback(ctx, ended)).To(Succeed())
	})

	DescribeTable("an experiment on another pod of the manifests", func(ctx SpecContext, strike func(context.Context), back bool) {
		d.startLimit = tick
		putPod(ctx, "companion", "kind: ReplicaSet, name: plain-h", ofDeployment, "old", running, "10.1.0.3")
		err := d.Outlast(ctx, func() error { strike(ctx); return nil })
		if back {
			Expect(err).NotTo(HaveOccurred())
		} else {
			Expect(err).To(MatchError(HaveSuffix("after the experiment: neither pod default/companion nor a successor is ready")))
		}
	},
		Entry("is over if the pod is untouched", func(context.Context) {}, true),
		Entry("is not over while its container is down", func(ctx context.Context) {
			putPod(ctx, "companion", "kind: ReplicaSet, name: plain-h", ofDeployment, "old", "waiting: {reason: CrashLoopBackOff}", "10.1.0.3")
		}, false),
		Entry("is not over while it runs another image", func(ctx context.Context) {
			Expect(d.client.CoreV1().Pods("default").Patch(ctx, "companion", types.JSONPatchType,
				[]byte(`[{"op": "add", "path": "/status/containerStatuses/0/imageID", "value": "pause"}]`), metav1.PatchOptions{}, "status")).Error().NotTo(HaveOccurred())
		}, false),
		Entry("is not over while the pod is gone", func(ctx context.Context) {
			Expect(d.client.CoreV1().Pods("default").Delete(ctx, "companion", metav1.DeleteOptions{})).To(Succeed())
		}, false),
		Entry("is over once it has a successor", func(ctx context.Context) {
			Expect(d.client.CoreV1().Pods("default").Delete(ctx, "companion", metav1.DeleteOptions{})).To(Succeed())
			putPod(ctx, "successor", "kind: ReplicaSet, name: plain-i", "a: b, pod-template-hash: i", "new", running, "10.1.0.4")
		}, true),
	)

	It("an experiment aims at the controller's container, though a sidecar comes first", func() {
		Expect(run.Target(d).Container()).To(Equal("manager"))
	})

	It("a controller that does not come back is not ready, for its pod's reason", func(ctx SpecContext) {
		d.startLimit = 0
		putPod(ctx, "subject", "kind: ReplicaSet, name: annotated-h", ofDeployment, "c", "waiting: {reason: CrashLoopBackOff}", "10.1.0.2")
		Expect(d.awaitStart(ctx)).To(And(MatchError(subject.ErrNotReady), MatchError(ContainSubstring("CrashLoopBackOff"))))
		err := d.awaitCompanions(ctx, errHeldUp)
		Expect(err).To(MatchError(ContainSubstring("plain is held up")))
		Expect(errors.Is(err, subject.ErrNotReady)).To(BeFalse())
	})

	serveMetrics := func(handler http.HandlerFunc) {
		mux := http.NewServeMux()
		mux.Handle("/api/v1/namespaces/default/pods/http:p:8080/proxy/metrics", handler)
		server := httptest.NewServer(mux)
		DeferCleanup(server.Close)
		d.client, d.up = kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), true
		d.subject.metricsPort = metricsPort(corev1.Container{Args: []string{"--metrics-bind-address=:8080"}})
		d.pods, d.lookedAt = []pod{runningPod("p", func(p *pod) { p.Namespace = "default" })}, time.Now().Add(time.Hour)
	}

	It("a controller is not idle while its metrics show a reconcile", func(ctx SpecContext) {
		readings := []string{"0.6", "21.5", "3.1e+01", "0"}
		serveMetrics(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "workqueue_longest_running_processor_seconds{name=\"a\"} 0\nworkqueue_longest_running_processor_seconds{name=\"b\"} %s\n", readings[0])
			readings = readings[1:]
		})
		Expect(d.Settle(ctx, time.Minute)).To(BeTrue())
		Expect(readings).To(BeEmpty())
	})

	It("metrics that need a token are asked for once", func(ctx SpecContext) {
		asked := 0
		serveMetrics(func(w http.ResponseWriter, _ *http.Request) {
			asked++
			w.WriteHeader(http.StatusUnauthorized)
		})
		for range 2 {
			Expect(d.isReconciling(ctx)).To(BeFalse())
		}
		Expect(asked).To(Equal(1))
	})
})
