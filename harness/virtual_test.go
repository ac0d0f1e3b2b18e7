package harness_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/fixtures/specimens/cachedlookup"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

var backingOff = controlling(func(p pass) (time.Duration, error) {
	if !p.hasToken(p.GetAPIReader()) {
		return 0, errors.New("no token yet")
	}
	return setsReady(p)
})

// The 18th retry comes 21m50.7s after the first failure, and is the first whose back-off is the longest.
func lateAfterLongestBackOff() *scenario.Scenario {
	return endsReady(apply(app), wait(21*time.Minute+50*time.Second+100*time.Millisecond), apply(token))
}

var _ = Describe("virtual time", func() {
	timed := func(suite harness.Suite, s *scenario.Scenario) harness.Report {
		controlling(setsReady).Run(GinkgoT(), endsReady(apply(app))) // Starts the servers.
		began := time.Now()
		defer func() { AddReportEntry("real time, with the repeats", time.Since(began)) }()
		return suite.Run(observe(), s)
	}

	It("sees the 10-hour resync fix a missing watch, and names the reconcile that read the object", func() {
		report := timed(polling(0), endsReady(apply(app), apply(token)))
		Expect(report.Findings).To(finding("lost-trigger",
			"Only the resync fixes it, after 9 hours or more",
			"The controller does not watch the kind Secret",
			"It was last read by the reconcile of default/app by the controller configmap, and its change enqueued nothing."))
	})

	It("times a back-off of 1,000 s", func() {
		Expect(timed(backingOff, lateAfterLongestBackOff()).Findings).To(finding("slow", "recovers by itself after 16m40s"))
	})

	It("says that a wedged controller does not recover within a day, however often it polls", func() {
		var passes atomic.Int64
		suite := controlling(func(p pass) (time.Duration, error) {
			passes.Add(1)
			p.hasToken(p.GetAPIReader())
			return 100 * time.Millisecond, nil
		})
		Expect(suite.Run(observe(), endsReady(apply(app))).Findings).To(finding("wedged", "does not recover within 24 hours"))
		Expect(passes.Load()).To(BeNumerically("<", 10_000), "an unpaced day has 864,000")
	})

	It("advances the clock at a wait step, from the present", func() {
		expiry := time.Now().Add(30 * 24 * time.Hour)
		suite := controlling(func(p pass) (time.Duration, error) {
			if left := time.Until(expiry); left > 0 {
				return left, p.set("state", "waiting")
			}
			return setsReady(p)
		})
		report := suite.Run(GinkgoT(), endsReady(apply(app), wait(29*24*time.Hour), expectState("waiting"), wait(24*time.Hour)))
		Expect(report.Passed).To(Equal(1))
	})

	It("waits for a reconcile that sleeps", func() {
		suite := controlling(func(p pass) (time.Duration, error) {
			time.Sleep(3 * time.Second)
			return setsReady(p)
		})
		Expect(suite.Run(GinkgoT(), endsReady(apply(app))).Passed).To(Equal(1))
	})

	stamping := func(period time.Duration) harness.Suite {
		return controlling(func(p pass) (time.Duration, error) {
			last, _ := strconv.ParseInt(p.config.Data["seen"], 10, 64)
			if left := period - time.Since(time.Unix(0, last)); left > 0 {
				return left, nil
			}
			p.config.Data["state"] = "ready"
			return 0, p.set("seen", strconv.FormatInt(time.Now().UnixNano(), 10))
		})
	}

	It("finds a hot loop", func() {
		Expect(stamping(0).Run(observe(), endsReady(apply(app))).Findings).To(finding("hot-loop", "data.seen"))
	})

	It("does not slow many objects as it does a loop", func() {
		many := []client.Object{}
		for i := range 150 {
			many = append(many, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "other-" + strconv.Itoa(i)}})
		}
		suite := controlling(setsReady)
		suite.Within = time.Second
		Expect(suite.Run(GinkgoT(), endsReady(apply(append(many, app)...))).Passed).To(Equal(1))
	})

	It("leaves no goroutine behind", func() {
		inBubbles := func() int {
			stacks := make([]byte, 16<<20)
			return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("synctest bubble"))
		}
		before := inBubbles()
		harness.Suite{Setup: cachedlookup.Mended}.Run(GinkgoT(), endsReady(inject(chaos.Fault{Type: chaos.KillAfter}), apply(app, token)))
		Eventually(inBubbles).WithTimeout(time.Minute).Should(BeNumerically("<=", before))
	})

	It("lets a setup register webhooks that the scenario does not install", func() {
		suite := harness.Suite{Setup: func(mgr manager.Manager) error {
			mgr.GetWebhookServer().Register("/validate", readyByAdmission())
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconciler(mgr, setsReady))
		}}
		Expect(suite.Run(GinkgoT(), endsReady(apply(app))).Passed).To(Equal(1))
	})

	It("delivers the event of a CRD before the clock moves on", func() {
		crds, err := scenario.LoadObjects("../fixtures/specimens/crds/specimens.reconverge.dev_backends.yaml")
		Expect(err).NotTo(HaveOccurred())
		suite := harness.Suite{Setup: func(mgr manager.Manager) error {
			crd := &metav1.PartialObjectMetadata{}
			crd.SetGroupVersionKind(crds[0].GroupVersionKind())
			toApp := func(context.Context, client.Object) []reconcile.Request {
				return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(app)}}
			}
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Watches(crd, handler.EnqueueRequestsFromMapFunc(toApp)).
				Complete(reconciler(mgr, func(p pass) (time.Duration, error) {
					if err := p.GetClient().Get(p, client.ObjectKeyFromObject(crds[0]), crd.DeepCopy()); err != nil {
						return 0, p.set("state", "waiting")
					}
					return setsReady(p)
				}))
		}}
		s := endsReady(apply(app), expectState("waiting"), scenario.Step{Apply: crds})
		Expect(suite.Run(GinkgoT(), s).Passed).To(Equal(1))
	})

	writes := chaos.Match{Verb: "update"}
	secrets := chaos.Match{Kind: "Secret"}
	DescribeTable("injects a fault that a correct controller outlasts",
		func(fault chaos.Fault) {
			s := endsReady(apply(app), inject(fault), apply(token))
			Expect(harness.Suite{Setup: cachedlookup.Mended}.Run(GinkgoT(), s).Passed).To(Equal(1))
		},
		func(fault chaos.Fault) string { return fault.String() },
		Entry(nil, chaos.Fault{Type: chaos.Error, Match: writes}),
		Entry(nil, chaos.Fault{Type: chaos.Cut, Match: writes}),
		Entry(nil, chaos.Fault{Type: chaos.LostReply}),
		Entry(nil, chaos.Fault{Type: chaos.KillBefore}),
		Entry(nil, chaos.Fault{Type: chaos.KillAfter}),
		Entry(nil, chaos.Fault{Type: chaos.Outage}),
		Entry(nil, chaos.Fault{Type: chaos.HoldWatch, Match: secrets}),
		Entry(nil, chaos.Fault{Type: chaos.Relist, Match: secrets}),
		Entry(nil, chaos.Fault{Type: chaos.CloseWatch, Match: secrets}),
		Entry(nil, chaos.Fault{Type: chaos.Lookup, Match: chaos.Match{Kind: "Secret", From: chaos.FromReconcile, Times: 2}}),
	)

	It("waits out a delay fault on the virtual clock", func() {
		delay := inject(chaos.Fault{Type: chaos.Delay, Match: writes, Delay: metav1.Duration{Duration: 10 * time.Minute}})
		suite := controlling(setsReady)
		suite.Within = 10 * time.Second
		report := suite.Run(observe(), endsReady(delay, apply(app)))
		Expect(report.Findings).To(finding("slow", "recovers by itself after 9m"))
	})

	It("lets nothing happen during a pause", func() {
		s := endsReady(apply(app), scenario.Step{Pause: &scenario.Empty{}}, apply(token), wait(time.Hour),
			expectState("waiting"), scenario.Step{Resume: &scenario.Empty{}})
		Expect(polling(time.Second).Run(GinkgoT(), s).Passed).To(Equal(1))
	})

	It("tells a lookup in a handler from one in a reconcile", func() {
		from := func(origin chaos.Origin) *scenario.Scenario {
			return endsReady(apply(app), inject(chaos.Fault{Type: chaos.Lookup, Match: chaos.Match{Kind: "ConfigMap", From: origin}}), apply(token))
		}
		faulty := harness.Suite{Setup: cachedlookup.Faulty}
		Expect(faulty.Run(GinkgoT(), from(chaos.FromReconcile)).Passed).To(Equal(1))
		Expect(faulty.Run(observe(), from(chaos.FromHandler)).Findings).To(finding("lost-trigger", "from a handler", "enqueued nothing"))
	})
})
