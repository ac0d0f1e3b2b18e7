package harness_test

import (
	"context"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/fixtures/operator/api"
	"github.com/reconverge/reconverge/harness"
)

// copyingEnv keeps a Widget's variables in a ConfigMap. If it merges, it never removes one.
func copyingEnv(merges bool) harness.Suite {
	suite := harness.Suite{Scheme: runtime.NewScheme(), CRDs: []string{"../fixtures/operator/config/crds.yaml"}}
	Expect(api.AddToScheme(suite.Scheme)).To(Succeed())
	Expect(corev1.AddToScheme(suite.Scheme)).To(Succeed())
	suite.Edits = []harness.Edit{{Field: "spec.env", Values: []any{map[string]string{"MINE": "x"}}}, {Field: "metadata", Skip: true}}
	suite.Setup = func(mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(&api.Widget{}).Owns(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), copier{mgr.GetClient(), merges}))
	}
	return suite
}

type copier struct {
	client.Client
	merges bool
}

func (c copier) Reconcile(ctx context.Context, widget *api.Widget) (reconcile.Result, error) {
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, config, func() error {
		if !c.merges || config.Data == nil {
			config.Data = map[string]string{}
		}
		maps.Copy(config.Data, widget.Spec.Env)
		return controllerutil.SetControllerReference(widget, config, c.Scheme())
	})
	return reconcile.Result{}, err
}

var _ = Describe("spec edits", func() {
	widget := &api.Widget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "demo"},
		Spec:       api.WidgetSpec{SecretName: "s", BackendName: "b", Image: "shop:1", Replicas: 1, Tier: "standard"},
	}

	It("find a field that stays, with the given value, and pass its fix", func() {
		faulty, mended := copyingEnv(true), copyingEnv(false)
		Expect(faulty.Explore(observe(), faulty.Objects(widget)).Findings).To(finding("wedged", "spec.env.MINE removed: ConfigMap keeps data.MINE"))
		Expect(mended.Explore(GinkgoT(), mended.Objects(widget)).Passed).To(BeNumerically(">", 20))
	})

	It("refuse a field that no sample has, and a value that the server does not take", func() {
		suite, t := copyingEnv(false), observe()
		suite.Edits = []harness.Edit{{Field: "spec.imgae", Skip: true}}
		suite.Explore(t, suite.Objects(widget))
		Expect(t.failure).To(ContainSubstring("did you mean spec.image?"))

		suite.Edits = []harness.Edit{{Field: "spec.tier", Values: []any{"gold"}}}
		suite.Explore(t, suite.Objects(widget))
		Expect(t.failure).To(ContainSubstring(`value 1 of spec.tier is refused`))
	})
})
