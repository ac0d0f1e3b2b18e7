package state

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// IsByproduct reports whether Kubernetes keeps up an object for the sake of others, in a run with real workloads.
// It follows from those others, or from timing, and so is not compared.
func IsByproduct(obj *unstructured.Unstructured) bool {
	key, labels := object.KeyOf(obj), obj.GetLabels()
	workload, kept := object.WorkloadOf(obj)
	switch key.QualifiedKind() {
	case "ReplicaSet.apps", "ControllerRevision.apps":
		return kept
	case "Pod":
		return kept && workload.Kind == "Job"
	case "Job.batch":
		// Whether these are there tells only the time.
		owner := metav1.GetControllerOf(obj)
		return owner != nil && owner.Kind == "CronJob" || object.IsTrue(obj, "Complete") && object.Field[any](obj.Object, "spec", "ttlSecondsAfterFinished") != nil
	case "ConfigMap":
		return key.Name == object.RootAuthority
	case "EndpointSlice.discovery.k8s.io":
		return labels["endpointslice.kubernetes.io/managed-by"] == "endpointslice-controller.k8s.io"
	case "Endpoints":
		return labels["endpoints.kubernetes.io/managed-by"]+obj.GetAnnotations()["endpoints.kubernetes.io/last-change-trigger-time"] != ""
	case "PersistentVolume":
		return object.Field[string](obj.Object, "spec", "csi", "driver") == object.SimulatedDriver
	case "ServiceAccount":
		return key.Name == "default" && len(flatten(obj, verbatim)) == 0
	case "ClusterRole.rbac.authorization.k8s.io":
		return obj.Object["aggregationRule"] != nil && labels["kubernetes.io/bootstrapping"] != ""
	}
	return false
}

// kubeletsConditions are those of a Pod that no controller sets.
var kubeletsConditions = []string{"PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready", "DisruptionTarget"}

// withoutManagersPart is [withoutClustersPart] for a run with real workloads.
func withoutManagersPart(key object.Key, obj *unstructured.Unstructured) *unstructured.Unstructured {
	var drop [][]string
	var gates []any
	switch key.QualifiedKind() {
	case "Pod":
		drop = [][]string{
			{"status"}, {"spec", "nodeName"},
			{"metadata", "labels", "apps.kubernetes.io/pod-index"}, {"metadata", "labels", "pod-template-generation"},
		}
		for _, c := range object.Items(obj.Object, "status", "conditions") {
			if !slices.Contains(kubeletsConditions, object.Field[string](c, "type")) {
				gates = append(gates, c)
			}
		}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "CronJob.batch", "PodDisruptionBudget.policy", "ResourceQuota":
		drop = [][]string{{"status"}, {"metadata", "annotations", revisionAnnotation}}
	case "ClusterRole.rbac.authorization.k8s.io":
		if obj.Object["aggregationRule"] != nil {
			drop = [][]string{{"rules"}}
		}
	}
	if drop == nil {
		return obj
	}
	obj = without(obj, drop)
	if gates != nil {
		obj.Object["status"] = map[string]any{"conditions": gates}
	}
	return obj
}
