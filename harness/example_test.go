package harness_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/chaos"
	"github.com/reconverge/reconverge/fixtures/specimens/cachedlookup"
	"github.com/reconverge/reconverge/harness"
	"github.com/reconverge/reconverge/harness/scenario"
)

// setUpControllers stands for the function that your main calls.
var setUpControllers = cachedlookup.Mended

func ExampleSuite_ExploreFiles() {
	_ = func(t *testing.T) {
		suite := harness.Suite{Setup: setUpControllers, CRDs: []string{"../../config/crd/bases"}}
		suite.ExploreFiles(t, "../../config/samples")
	}
}

func ExampleSuite_Specs() {
	Describe("the operator", Label("reconverge"), func() {
		suite := harness.Suite{Setup: setUpControllers, CRDs: []string{"../../config/crd/bases"}}
		suite.Specs("../../scenarios")
		It("converges on its samples", func() { suite.ExploreFiles(GinkgoT(), "../../config/samples") })
	})
}

func ExampleSuite_Run() {
	_ = func(t *testing.T) {
		suite := harness.Suite{Setup: setUpControllers}
		config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Data: map[string]string{"secret": "token"}}
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "token"}}
		suite.Run(t, &scenario.Scenario{
			Metadata: scenario.Metadata{Name: "secret-an-hour-late"},
			Spec: scenario.Spec{
				Given: suite.Objects(config),
				Steps: []scenario.Step{
					{Wait: &metav1.Duration{Duration: time.Hour}},
					{Fault: &chaos.Fault{Type: chaos.Lookup, Match: chaos.Match{Verb: "list", Kind: "ConfigMap"}}},
					{Apply: suite.Objects(secret)},
				},
				Expect: []scenario.Expectation{{
					Object: &scenario.Ref{Kind: "ConfigMap", Name: "app"},
					Fields: map[string]any{"data": map[string]any{"state": "ready"}},
				}},
			},
		})
	}
}

func ExampleHaveCondition() {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: "PodScheduled", Status: "True"},
		{Type: "Ready", Status: "False", Reason: "ContainersNotReady", Message: "web is starting"},
	}
	// Expect(pod).To(harness.HaveCondition("Ready", metav1.ConditionTrue)) fails with:
	fmt.Println(harness.HaveCondition("Ready", metav1.ConditionTrue).FailureMessage(pod))
	// Output:
	// Expected Pod default/web to have the condition Ready=True, but it has Ready=False (ContainersNotReady)
	//     PodScheduled=True
	//     Ready=False (ContainersNotReady): web is starting
}
