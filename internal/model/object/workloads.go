package object

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// TemplateHashLabel is on a Deployment's ReplicaSets and Pods, and RevisionHashLabel on those of the other workloads.
const (
	TemplateHashLabel = "pod-template-hash"
	RevisionHashLabel = "controller-revision-hash"
)

// SimulatedDriver is the CSI driver of the volumes that the simulated node provisions.
const SimulatedDriver = "simulated.reconverge.dev"

// IsWorkload reports whether the key is of a built-in kind that keeps Pods.
func (k Key) IsWorkload() bool {
	return slices.Contains([]string{"Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch"}, k.QualifiedKind())
}

// NeedsNode reports whether objects of the key's kind come into being, or to life, only with real workloads.
func (k Key) NeedsNode() bool {
	return slices.Contains([]string{"Pod", "ReplicaSet", "ControllerRevision", "PersistentVolumeClaim", "PersistentVolume", "Endpoints", "EndpointSlice"}, k.Kind) && k.IsBuiltIn()
}

// WorkloadOf returns the workload that keeps an object. For a Deployment's Pod that is the Deployment.
func WorkloadOf(obj *unstructured.Unstructured) (workload Key, found bool) {
	owner := metav1.GetControllerOf(obj)
	// Anything else that a workload owns is another controller's work.
	if owner == nil || !KeyOf(obj).NeedsNode() {
		return Key{}, false
	}
	workload = OwnerKey(obj, owner.APIVersion, owner.Kind, owner.Name)
	if name, cut := strings.CutSuffix(owner.Name, "-"+obj.GetLabels()[TemplateHashLabel]); cut && owner.Kind == "ReplicaSet" {
		workload.Kind, workload.Name = "Deployment", name
	}
	return workload, workload.IsWorkload()
}

// WorkloadOrSelf returns the workload that keeps an object, or else the object.
func WorkloadOrSelf(obj *unstructured.Unstructured) Key {
	if workload, kept := WorkloadOf(obj); kept {
		return workload
	}
	return KeyOf(obj)
}

// IsReadyPod reports whether a Pod, which may be nil, has the condition Ready.
func IsReadyPod(pod *unstructured.Unstructured) bool { return IsTrue(pod, "Ready") }
