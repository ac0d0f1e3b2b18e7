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

// RootAuthority is the ConfigMap that the controller manager keeps in each namespace.
const RootAuthority = "kube-root-ca.crt"

// IsTokenSecret reports whether the controller manager puts the token of a ServiceAccount in an object.
func IsTokenSecret(obj *unstructured.Unstructured) bool {
	return KeyOf(obj).IsCore("Secret") && obj.Object["type"] == "kubernetes.io/service-account-token"
}

// NeedsCluster reports whether an object that is no workload gets its answer from the controller manager or the node.
func NeedsCluster(obj *unstructured.Unstructured) bool {
	kinds := []string{"CronJob.batch", "ResourceQuota", "CertificateSigningRequest.certificates.k8s.io"}
	return slices.Contains(kinds, KeyOf(obj).QualifiedKind()) || IsTokenSecret(obj) || WantsAddress(obj)
}

// WantsAddress reports whether an object is an Ingress, or a Service of the type LoadBalancer.
func WantsAddress(obj *unstructured.Unstructured) bool {
	key := KeyOf(obj)
	return key.IsKind("Ingress.networking.k8s.io") || key.IsCore("Service") && Field[string](obj.Object, "spec", "type") == "LoadBalancer"
}

// IssuedFor is the annotation of the Secret that a stand-in keeps for a Certificate. It has the names in that.
const IssuedFor = "reconverge.dev/issued-for"

// MissingTag is that of an image which no node can pull.
const MissingTag = ":does-not-exist"

// HasMissingImage reports whether a container of a Pod, or of a workload's template, has that tag.
func HasMissingImage(obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(Images(obj), func(image string) bool { return strings.HasSuffix(image, MissingTag) })
}

// Images lists those of a Pod, or of a workload's template.
func Images(obj *unstructured.Unstructured) (images []string) {
	spec := Field[map[string]any](obj.Object, "spec")
	if KeyOf(obj).IsWorkload() {
		spec = Field[map[string]any](spec, "template", "spec")
	} else if !KeyOf(obj).IsCore("Pod") {
		return nil
	}
	for _, container := range slices.Concat(Items(spec, "containers"), Items(spec, "initContainers")) {
		images = append(images, Field[string](container, "image"))
	}
	return images
}
