package harness_test

import (
	"context"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/fixtures/specimens/cachedlookup"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

var _ = Describe("an exploration", func() {
	It("passes a correct controller, in every schedule", func() {
		report := harness.Suite{Setup: cachedlookup.Mended, Schedules: 3, CachedLookupsFail: true}.Explore(GinkgoT(), objects(token, app))
		Expect(report.Passed).To(BeNumerically(">", 10))
	})

	It("lists what a failed cached lookup does as a note", func() {
		report := harness.Suite{Setup: cachedlookup.Faulty}.Explore(GinkgoT(), objects(token, app))
		Expect(report.Notes).To(ContainElement(HaveField("Message", ContainSubstring("from a handler"))))
	})

	It("makes that a finding on request, whose replay file passes on the fixed controller", func() {
		suite := harness.Suite{Setup: cachedlookup.Faulty, CachedLookupsFail: true, Out: GinkgoT().TempDir()}
		t := observe()
		report := suite.Explore(t, objects(token, app))
		Expect(report.Findings).To(finding("lost-trigger", "from a handler"))

		replays, err := filepath.Glob(filepath.Join(suite.Out, "*", "replays", "*.yaml"))
		Expect(err).NotTo(HaveOccurred())
		Expect(replays).To(HaveLen(1))
		Expect(t.failure).To(ContainSubstring(replays[0]))
		Expect(harness.Suite{Setup: cachedlookup.Faulty}.RunFiles(observe(), replays...).Findings).To(finding("lost-trigger"))
		Expect(harness.Suite{Setup: cachedlookup.Mended}.RunFiles(GinkgoT(), replays...).Passed).To(Equal(1))

		suite.Accept = map[string]string{report.Findings[0].ID: "known"}
		Expect(suite.Explore(GinkgoT(), objects(token, app)).Accepted).To(HaveLen(1))
	})
})

// racing has a race between two controllers: the one for ConfigMaps gives up for
// good if it goes first, before the one for Secrets has marked the token.
func racing(mgr manager.Manager) error {
	c := mgr.GetClient()
	marks := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		secret := &corev1.Secret{}
		if err := c.Get(ctx, request.NamespacedName, secret); err != nil || secret.Labels["marked"] != "" {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		secret.Labels = map[string]string{"marked": "yes"}
		return reconcile.Result{}, c.Update(ctx, secret)
	}
	if err := builder.ControllerManagedBy(mgr).For(&corev1.Secret{}).Complete(reconcile.Func(marks)); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconciler(mgr, func(p pass) (time.Duration, error) {
		secret := &corev1.Secret{}
		if err := c.Get(p, client.ObjectKeyFromObject(token), secret); err != nil || secret.Labels["marked"] == "" {
			return 0, client.IgnoreNotFound(err)
		}
		return setsReady(p)
	}))
}

var _ = Describe("a schedule", func() {
	scheduled := func(seed int64) *scenario.Scenario {
		s := endsReady(apply(token, app))
		s.Spec.Schedule, s.Spec.Horizon.Duration = seed, time.Minute
		return s
	}

	It("exposes a race between two controllers, and its replay file repeats it", func() {
		suite := harness.Suite{Setup: racing}
		Expect(suite.Run(GinkgoT(), scheduled(0)).Passed).To(Equal(1))

		var failing []harness.Finding
		const seeds = 8
		for seed := range int64(seeds) {
			failing = append(failing, suite.Run(observe(), scheduled(seed+1)).Findings...)
		}
		Expect(len(failing)).To(And(BeNumerically(">", 0), BeNumerically("<", seeds)))

		replay := filepath.Join(GinkgoT().TempDir(), "replay.yaml")
		Expect(failing[0].Replay).To(ContainSubstring("schedule:"))
		Expect(os.WriteFile(replay, []byte(failing[0].Replay), 0o600)).To(Succeed())
		for range 3 {
			Expect(suite.RunFiles(observe(), replay).Findings).To(ConsistOf(HaveField("ID", failing[0].ID)))
		}
	})
})
