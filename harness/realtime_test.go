package harness_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

const (
	serveWord = "serve-ready"
	// shortDeadline is real time, which a scenario's first run waits out. A controller that is busy is not judged, however late.
	shortDeadline = 2 * time.Second
)

// The test binary is its own external system.
func init() {
	if len(os.Args) == 3 && os.Args[1] == serveWord {
		fmt.Println(http.ListenAndServe("127.0.0.1:"+os.Args[2], saysReady))
		os.Exit(1)
	}
}

var saysReady = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ready") })

func readyByAdmission() http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/data/state", Value: "ready"})
	})}
}

// asking sets the state that a URL answers with.
func asking(url func(manager.Manager) string) harness.Suite {
	return controlling(func(p pass) (time.Duration, error) {
		reply, err := http.Get(url(p.Manager))
		if err != nil {
			return 0, err
		}
		defer reply.Body.Close()
		state, err := io.ReadAll(reply.Body)
		if err != nil || reply.StatusCode != http.StatusOK {
			return 0, errors.Join(err, errors.New(reply.Status))
		}
		return 0, p.set("state", string(state))
	})
}

var _ = Describe("a controller that uses sockets", func() {
	expectOnlyRealTime := func(suite harness.Suite, reason string) {
		t := observe()
		suite.Run(t, endsReady(apply(app)))
		Expect(t.failure).To(And(ContainSubstring("cannot live in virtual time: "+reason), ContainSubstring("Set RealTime")))

		suite.RealTime, suite.Within = true, shortDeadline
		Expect(suite.Run(GinkgoT(), endsReady(apply(app))).Passed).To(Equal(1))
	}

	It("is told to use real time if it listens", func() {
		expectOnlyRealTime(harness.Suite{Setup: func(mgr manager.Manager) error {
			return errors.Join(controlling(setsReady).Setup(mgr), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
				listener, err := net.Listen("tcp", "127.0.0.1:0")
				if err == nil {
					context.AfterFunc(ctx, func() { listener.Close() })
					_, _ = listener.Accept()
				}
				return err
			})))
		}}, "a goroutine waits on a socket")
	})

	It("is told to use real time if it makes an HTTP request", func() {
		server := httptest.NewServer(saysReady)
		DeferCleanup(server.Close)
		expectOnlyRealTime(asking(func(manager.Manager) string { return server.URL }), "it makes an HTTP request of its own")
	})

	It("is told to use real time if it waits for a lock that is held across a sleep", func() {
		expectOnlyRealTime(controlling(func(p pass) (time.Duration, error) {
			var lock sync.Mutex
			lock.Lock()
			time.AfterFunc(time.Millisecond, lock.Unlock)
			lock.Lock()
			defer lock.Unlock()
			return setsReady(p)
		}), "a goroutine waits for a lock")
	})

	It("serves the webhooks of a scenario, in real time", func() {
		s := endsReady(apply(app))
		s.Spec.Webhooks = objects(&admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: "ready"},
			Webhooks: []admissionv1.MutatingWebhook{{
				Name: "ready.reconverge.dev", SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
				ClientConfig:    admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "default", Name: "hooks", Path: new("/mutate")}},
				MatchConditions: []admissionv1.MatchCondition{{Name: "app", Expression: "object.metadata.name == 'app'"}},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
				}},
			}},
		})
		suite := harness.Suite{Setup: func(mgr manager.Manager) error {
			mgr.GetWebhookServer().Register("/mutate", readyByAdmission())
			return nil
		}, Within: shortDeadline}
		Expect(suite.Run(GinkgoT(), s).Passed).To(Equal(1))
	})

	It("reaches the external system of a scenario through its faults, in real time", func() {
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		s := endsReady(
			inject(chaos.Fault{Type: chaos.Error, Match: chaos.Match{External: "oracle"}}),
			inject(chaos.Fault{Type: chaos.KillBefore, Match: chaos.Match{Verb: "update"}}),
			apply(app))
		s.Spec.Externals = []scenario.External{{Name: "oracle", Command: []string{self, serveWord, "{port}"}}}
		suite := asking(func(mgr manager.Manager) string { return harness.ExternalURL(mgr, "oracle") })
		suite.Within = shortDeadline
		Expect(suite.Run(GinkgoT(), s).Passed).To(Equal(1))
	})
})
