package harness_test

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/harness"
)

var _ = Describe("a controller that ends", func() {
	panicking := func(options controller.Options) func(manager.Manager) error {
		return func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(options).
				Complete(reconciler(mgr, func(pass) (time.Duration, error) { panic("boom") }))
		}
	}
	working := controlling(setsReady).Setup

	DescribeTable("by a panic is a crash, and not the end of the test binary",
		func(setup func(manager.Manager) error) {
			report := harness.Suite{Setup: setup}.Run(observe(), endsReady(apply(app, token), wait(time.Minute)))
			Expect(report.Findings).To(finding("crash", "boom"))
		},
		Entry("in a reconcile", panicking(controller.Options{})),
		Entry("in a reconcile that does not recover", panicking(controller.Options{RecoverPanic: new(false)})),
		Entry("in a reconcile with a logger of its own", panicking(controller.Options{
			LogConstructor: func(*reconcile.Request) logr.Logger { return logr.Discard() },
		})),
		Entry("in a map function", func(mgr manager.Manager) error {
			return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
				Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { panic("boom") })).
				Complete(reconciler(mgr, setsReady))
		}),
		Entry("in an index function", func(mgr manager.Manager) error {
			return errors.Join(working(mgr),
				mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Secret{}, "x", func(client.Object) []string { panic("boom") }))
		}),
		Entry("in a runnable", func(mgr manager.Manager) error {
			return errors.Join(working(mgr), mgr.Add(manager.RunnableFunc(func(context.Context) error {
				time.Sleep(30 * time.Second)
				panic("boom")
			})))
		}),
	)

	DescribeTable("in its setup cannot be judged, and fails the test",
		func(setup func(manager.Manager) error) {
			t := observe()
			Expect(harness.Suite{Setup: setup}.Run(t, endsReady(apply(app))).Inconclusive).To(Equal(1))
			Expect(t.failure).To(And(ContainSubstring("never started"), ContainSubstring("boom")))
		},
		Entry("with an error", func(manager.Manager) error { return errors.New("boom") }),
		Entry("with a panic", func(manager.Manager) error { panic("boom") }),
	)
})
