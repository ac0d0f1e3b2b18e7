package chaosmesh

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/run"
)

// defaultDuration bounds a lasting action that names no end, which Chaos Mesh would keep up for ever.
const defaultDuration = 30 * time.Second

// experiment is an object to create.
type experiment struct {
	*unstructured.Unstructured
	// duration is zero for an action that is over at once.
	duration time.Duration
}

// build makes the trial's experiment. Those on the network need the addresses at which pods reach the API server.
func build(trial run.Trial, apiServer []string) (experiment, error) {
	if trial.Type == "" {
		return withDuration(own(trial.Manifest[0].Unstructured), trial.Duration.Duration)
	}
	kind, spec := shorthand(trial, apiServer)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if err != nil {
		return experiment{}, err
	}
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	obj.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(kind))
	obj.SetNamespace(trial.Namespace)
	obj.SetGenerateName("reconverge-" + strings.ToLower(string(trial.Type)) + "-")
	return withDuration(obj, trial.Duration.Duration)
}

func own(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	obj := manifest.DeepCopy()
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
	// These kinds have no status subresource, so a saved status would pass for an injection.
	delete(obj.Object, "status")
	obj.SetFinalizers(nil)
	return obj
}

func shorthand(trial run.Trial, apiServer []string) (kind string, spec any) {
	pods := v1alpha1.PodSelector{Mode: v1alpha1.AllMode, Selector: v1alpha1.PodSelectorSpec{
		GenericSelectorSpec: v1alpha1.GenericSelectorSpec{
			Namespaces:          []string{trial.Namespace},
			LabelSelectors:      trial.Selector.MatchLabels,
			ExpressionSelectors: trial.Selector.MatchExpressions,
		},
		PodPhaseSelectors: []string{string(corev1.PodRunning)},
	}}
	containers := v1alpha1.ContainerSelector{PodSelector: pods}
	network := &v1alpha1.NetworkChaosSpec{PodSelector: pods, Direction: v1alpha1.To, ExternalTargets: apiServer}
	switch trial.Type {
	case chaos.PodKill:
		return v1alpha1.KindPodChaos, &v1alpha1.PodChaosSpec{ContainerSelector: containers, Action: v1alpha1.PodKillAction}
	case chaos.PodFailure:
		return v1alpha1.KindPodChaos, &v1alpha1.PodChaosSpec{ContainerSelector: containers, Action: v1alpha1.PodFailureAction}
	case chaos.ClockSkew:
		// Chaos Mesh would take the first, which may be a sidecar.
		containers.ContainerNames = []string{trial.Container}
		return v1alpha1.KindTimeChaos, &v1alpha1.TimeChaosSpec{
			ContainerSelector: containers, TimeOffset: trial.Offset.Duration.String(), ClockIds: []string{"CLOCK_REALTIME"},
		}
	case chaos.NetworkDelay:
		network.Action = v1alpha1.DelayAction
		// The CRD takes one number with one ASCII unit, which rules out Go's 1m30s and 500µs.
		network.Delay = &v1alpha1.DelaySpec{Latency: fmt.Sprint(trial.Latency.Microseconds(), "us"), Correlation: "0", Jitter: "0ms"}
	case chaos.Partition:
		network.Action = v1alpha1.PartitionAction
	}
	return v1alpha1.KindNetworkChaos, network
}

// withDuration writes the end of a lasting action into the object, so that it comes even if the harness is killed.
func withDuration(obj *unstructured.Unstructured, duration time.Duration) (_ experiment, err error) {
	if isOneShot(obj) {
		return experiment{Unstructured: obj}, nil
	}
	if written, _, _ := unstructured.NestedString(obj.Object, "spec", "duration"); duration == 0 && written != "" {
		duration, err = time.ParseDuration(written)
		return experiment{obj, duration}, err
	}
	duration = cmp.Or(duration, defaultDuration)
	return experiment{obj, duration}, unstructured.SetNestedField(obj.Object, duration.String(), "spec", "duration")
}

// isOneShot asks Chaos Mesh's own type whether the action has no recovery. A kind that is newer than these types lasts.
func isOneShot(obj *unstructured.Unstructured) bool {
	kind, known := v1alpha1.AllKinds()[obj.GetKind()]
	if !known {
		return false
	}
	typed, ok := kind.SpawnObject().(v1alpha1.InnerObject)
	return ok && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed) == nil && typed.IsOneShot()
}
