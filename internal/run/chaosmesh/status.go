package chaosmesh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos-mesh/chaos-mesh/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// status is what Chaos Mesh says of an experiment of any kind.
type status struct {
	v1alpha1.ChaosStatus
	// warning is the message of its latest warning event.
	warning string
}

func readStatus(ctx context.Context, c client.Client, obj *unstructured.Unstructured) (s status, err error) {
	current := &unstructured.Unstructured{}
	current.SetGroupVersionKind(obj.GroupVersionKind())
	if err := c.Get(ctx, client.ObjectKeyFromObject(obj), current); err != nil {
		return s, err
	}
	fields, _ := current.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s.ChaosStatus); err != nil {
		return s, err
	}
	// Events only explain a failure, so a run goes on without the right to read them.
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(obj.GetUID()), "type": corev1.EventTypeWarning}
	if c.List(ctx, &events, client.InNamespace(obj.GetNamespace()), about) == nil && len(events.Items) > 0 {
		s.warning = slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message
	}
	return s, nil
}

func (s status) is(condition v1alpha1.ChaosConditionType) bool {
	return slices.ContainsFunc(s.Conditions, func(c v1alpha1.ChaosCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// all reports whether there are targets, and each passes.
func (s status) all(passes func(*v1alpha1.Record) bool) bool {
	records := s.Experiment.Records
	return len(records) > 0 && !slices.ContainsFunc(records, func(r *v1alpha1.Record) bool { return !passes(r) })
}

// injected also goes by the counts, since AllInjected may come and go between two looks.
func (s status) injected() bool {
	return s.is(v1alpha1.ConditionAllInjected) || s.all(func(r *v1alpha1.Record) bool { return r.InjectedCount > 0 })
}

// recovered needs more than AllRecovered, which is also true before the injection, and lags behind it.
func (s status) recovered() bool {
	return s.stopped() && s.is(v1alpha1.ConditionAllRecovered) &&
		s.all(func(r *v1alpha1.Record) bool { return r.Phase == v1alpha1.NotInjected })
}

// missed says that the time for an injection is over. One that Chaos Mesh still makes, it recovers at once.
func (s status) missed() bool { return s.stopped() && len(s.Experiment.Records) > 0 && !s.injected() }

func (s status) stopped() bool { return s.Experiment.DesiredPhase == v1alpha1.StoppedPhase }

func (s status) selectedNothing() bool {
	return len(s.Experiment.Records) == 0 && strings.HasPrefix(s.warning, "Failed to select targets")
}

func (s status) targets() string {
	var ids []string
	for _, record := range s.Experiment.Records {
		ids = append(ids, record.Id)
	}
	const shown = 3
	if len(ids) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown], ", "), len(ids)-shown)
	}
	return strings.Join(ids, ", ")
}

// obstacle says why not every target has reached the phase.
func (s status) obstacle(want v1alpha1.Phase) string {
	switch {
	case s.selectedNothing():
		return "it selected nothing (" + s.warning + ")"
	case s.is(v1alpha1.ConditionPaused):
		return "it is paused by the annotation " + v1alpha1.PauseAnnotationKey
	case s.Experiment.DesiredPhase == "" && len(s.Conditions) == 0 && s.warning == "":
		return "nothing wrote its status; is Chaos Mesh's controller manager running, and watching this namespace?"
	}
	for _, record := range s.Experiment.Records {
		if record.Phase == want {
			continue
		}
		for _, event := range slices.Backward(record.Events) {
			if event.Type == v1alpha1.TypeFailed {
				return record.Id + ": " + event.Message + hint(event.Message)
			}
		}
		if strings.HasSuffix(string(record.Phase), "/Wait") {
			return fmt.Sprintf("%s is in the phase %q; is Chaos Mesh's daemon running on its node?", record.Id, record.Phase)
		}
	}
	switch {
	case s.warning != "":
		return s.warning
	case s.stopped() && want == v1alpha1.Injected:
		return "its duration, which counts from its creation, ran out first; give it a longer one"
	}
	return "its status and its events give no cause"
}

// hint adds to the failures of the daemon whose cause the controller manager drops.
func hint(failure string) string {
	for words, need := range map[string]string{
		"unable to set tcs":       "sch_netem, sch_prio and sch_sfq",
		"unable to flush ip sets": "ip_set",
		"unable to set ip tables": "ip_tables and xt_set",
	} {
		if strings.Contains(failure, words) {
			return "; the log of Chaos Mesh's daemon has the cause, such as a kernel without " + need
		}
	}
	return ""
}
