package harness

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconverge/reconverge/internal/judge/expect"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// HaveCondition matches a typed or unstructured object that has the condition.
// As in a scenario, a condition whose observedGeneration is stale is no match.
func HaveCondition(conditionType string, status metav1.ConditionStatus) types.GomegaMatcher {
	return HaveConditionWithReason(conditionType, status, "")
}

// HaveConditionWithReason is [HaveCondition] for a condition that also has the reason.
func HaveConditionWithReason(conditionType string, status metav1.ConditionStatus, reason string) types.GomegaMatcher {
	return conditionMatcher{Type: conditionType, Status: string(status), Reason: reason}
}

type conditionMatcher scenario.Condition

func (m conditionMatcher) Match(actual any) (bool, error) {
	obj, err := contentOf(actual)
	return err == nil && m.miss(obj) == nil, err
}

func (m conditionMatcher) miss(obj *unstructured.Unstructured) *expect.Miss {
	want := scenario.Expectation{Object: &scenario.Ref{Kind: obj.GetKind()}, Condition: new(scenario.Condition(m))}
	return expect.Check(want, []*unstructured.Unstructured{obj})
}

func (m conditionMatcher) FailureMessage(actual any) string { return m.explain(actual, "to") }

func (m conditionMatcher) NegatedFailureMessage(actual any) string {
	return m.explain(actual, "not to")
}

// explain shows the conditions alone: the rest of an object is long, and may be secret.
func (m conditionMatcher) explain(actual any, to string) string {
	obj, err := contentOf(actual)
	if err != nil {
		return err.Error()
	}
	text := &strings.Builder{}
	name := strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
	fmt.Fprintf(text, "Expected %s %s %s have the condition %s", obj.GetKind(), name, to, conditionText(m.Type, m.Status, m.Reason))
	if miss := m.miss(obj); miss != nil {
		fmt.Fprintf(text, ", but it has %s", miss.Got)
	}
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	for _, item := range conditions {
		c, _ := item.(map[string]any)
		field := func(name string) string { value, _ := c[name].(string); return value }
		fmt.Fprintf(text, "\n    %s", strings.TrimSuffix(conditionText(field("type"), field("status"), field("reason"))+": "+field("message"), ": "))
	}
	return text.String()
}

func conditionText(conditionType, status, reason string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s=%s (%s)", conditionType, status, reason), " ()")
}

func contentOf(actual any) (*unstructured.Unstructured, error) {
	value := reflect.ValueOf(actual)
	if value.Kind() == reflect.Struct { // An item of a list.
		value = reflect.New(value.Type())
		value.Elem().Set(reflect.ValueOf(actual))
		actual = value.Interface()
	}
	obj, ok := actual.(client.Object)
	if !ok || value.Kind() != reflect.Pointer || value.IsNil() {
		return nil, fmt.Errorf("HaveCondition needs a Kubernetes object, and got a %T that is nil or is none", actual)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	converted := &unstructured.Unstructured{Object: content}
	if converted.GetKind() == "" { // A typed client leaves it out.
		converted.SetKind(value.Elem().Type().Name())
	}
	return converted, nil
}
