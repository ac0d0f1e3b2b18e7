package harness_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

func TestHarness(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Harness")
}

var _ = AfterSuite(harness.StopServers)

// observed is a test whose failure is for the spec to examine.
type observed struct {
	harness.T
	failure string
}

func observe() *observed { return &observed{T: GinkgoT()} }

func (o *observed) Errorf(format string, args ...any) {
	o.failure += fmt.Sprintf(format, args...)
	GinkgoWriter.Println(o.failure)
}

func finding(class string, phrases ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Class", class)}
	for _, phrase := range phrases {
		matchers = append(matchers, HaveField("Message", ContainSubstring(phrase)))
	}
	return ConsistOf(And(matchers...))
}

// The controllers of these specs set data.state of the ConfigMap app, most of them by whether the Secret token exists.
var (
	app   = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "app"}, Data: map[string]string{"secret": "token"}}
	token = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "token"}}
)

func objects(all ...client.Object) scenario.Objects { return harness.Suite{}.Objects(all...) }
func apply(all ...client.Object) scenario.Step      { return scenario.Step{Apply: objects(all...)} }
func wait(d time.Duration) scenario.Step            { return scenario.Step{Wait: &metav1.Duration{Duration: d}} }
func inject(fault chaos.Fault) scenario.Step        { return scenario.Step{Fault: &fault} }
func expectState(state string) scenario.Step        { return scenario.Step{Expect: inState(state)} }

func inState(state string) []scenario.Expectation {
	return []scenario.Expectation{{
		Object: &scenario.Ref{Kind: "ConfigMap", Name: app.Name},
		Fields: map[string]any{"data": map[string]any{"state": state}},
	}}
}

func endsReady(steps ...scenario.Step) *scenario.Scenario {
	return &scenario.Scenario{Metadata: scenario.Metadata{Name: "ends-ready"}, Spec: scenario.Spec{Steps: steps, Expect: inState("ready")}}
}

// pass is a reconcile of a ConfigMap that exists.
type pass struct {
	context.Context
	manager.Manager
	config *corev1.ConfigMap
}

func (p pass) set(key, value string) error {
	if p.config.Data[key] == value {
		return nil
	}
	p.config.Data[key] = value
	return p.GetClient().Update(p, p.config)
}

func (p pass) hasToken(from client.Reader) bool {
	return from.Get(p, client.ObjectKeyFromObject(token), &corev1.Secret{}) == nil
}

func reconciler(mgr manager.Manager, do func(pass) (time.Duration, error)) reconcile.Func {
	return func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		config := &corev1.ConfigMap{}
		if err := mgr.GetClient().Get(ctx, request.NamespacedName, config); err != nil || config.Name != app.Name {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		after, err := do(pass{ctx, mgr, config})
		return reconcile.Result{RequeueAfter: after}, err
	}
}

// controlling is a controller that watches ConfigMaps alone. do returns the time to requeue after.
func controlling(do func(pass) (time.Duration, error)) harness.Suite {
	return harness.Suite{Setup: func(mgr manager.Manager) error {
		return builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconciler(mgr, do))
	}}
}

func setsReady(p pass) (time.Duration, error) { return 0, p.set("state", "ready") }

// polling reads the Secret from the API server, and asks again after the period while it is missing.
func polling(period time.Duration) harness.Suite {
	return controlling(func(p pass) (time.Duration, error) {
		if !p.hasToken(p.GetAPIReader()) {
			return period, p.set("state", "waiting")
		}
		return setsReady(p)
	})
}
