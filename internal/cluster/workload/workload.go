// Package workload stands in for the kubelet and the workload controllers,
// which a bare API server lacks: it says what status a ready workload has.
package workload

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Is reports whether the key is of a kind that the stand-in knows.
func Is(key object.Key) bool {
	switch key.QualifiedKind() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch":
		return true
	}
	return false
}

// ReadyStatus returns the status to merge into obj, or nil if obj is no workload, or needs none.
func ReadyStatus(obj *unstructured.Unstructured, at time.Time) map[string]any {
	now := at.UTC().Format(time.RFC3339)
	if !Is(object.KeyOf(obj)) || obj.GetDeletionTimestamp() != nil {
		return nil
	}
	if obj.GetKind() == "Job" {
		return completedJob(obj, now)
	}
	if observed, _, _ := unstructured.NestedInt64(obj.Object, "status", "observedGeneration"); observed == obj.GetGeneration() {
		return nil
	}
	replicas := count(obj, "replicas")
	status := map[string]any{"observedGeneration": obj.GetGeneration()}
	set := func(value any, names ...string) {
		for _, name := range names {
			status[name] = value
		}
	}
	switch obj.GetKind() {
	case "Deployment":
		set(replicas, "replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
		set(conditions(now, "Available", "MinimumReplicasAvailable", "Progressing", "NewReplicaSetAvailable"), "conditions")
	case "StatefulSet":
		set(replicas, "replicas", "currentReplicas", "updatedReplicas", "readyReplicas", "availableReplicas")
		set(obj.GetName()+"-ready", "currentRevision", "updateRevision")
	case "DaemonSet":
		set(1, "desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
	}
	return status
}

// IsUnready reports whether obj is a workload that lacks that status.
func IsUnready(obj *unstructured.Unstructured) bool { return ReadyStatus(obj, time.Time{}) != nil }

func completedJob(job *unstructured.Unstructured, now string) map[string]any {
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	if suspended || len(object.Conditions(job)) > 0 {
		return nil
	}
	return map[string]any{
		"startTime": now, "completionTime": now, "succeeded": count(job, "completions"),
		"conditions": conditions(now, "SuccessCriteriaMet", "CompletionsReached", "Complete", "CompletionsReached"),
	}
}

// count reads a number of the spec that defaults to one.
func count(obj *unstructured.Unstructured, field string) int64 {
	if n, found, _ := unstructured.NestedInt64(obj.Object, "spec", field); found {
		return n
	}
	return 1
}

func conditions(now string, typesAndReasons ...string) []any {
	var all []any
	for i := 0; i < len(typesAndReasons); i += 2 {
		all = append(all, map[string]any{
			"type": typesAndReasons[i], "status": "True", "reason": typesAndReasons[i+1], "lastTransitionTime": now,
		})
	}
	return all
}
