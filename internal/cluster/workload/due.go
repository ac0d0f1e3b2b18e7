package workload

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

const jobFinalizer = "batch.kubernetes.io/job-tracking"

// Backlog finds the work that kube-controller-manager plainly has yet to do. Its silence does not show that, since
// it begins late, and puts off Jobs, EndpointSlices and retries by a second.
type Backlog struct {
	// Objects are all of the run's.
	Objects []*unstructured.Unstructured
	// Get also finds the cluster's own, or returns nil.
	Get func(object.Key) *unstructured.Unstructured
	// Slices says that EndpointSlices are worth waiting for.
	Slices bool
}

// Has reports whether work is due on one of the objects.
func (b Backlog) Has(obj *unstructured.Unstructured) bool {
	key := object.KeyOf(obj)
	if key.IsCore("Pod") {
		return slices.Contains(obj.GetFinalizers(), jobFinalizer) && hasEnded(obj)
	}
	if object.IsTerminating(obj) {
		return false
	}
	switch key.QualifiedKind() {
	case "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "PodDisruptionBudget.policy":
		return object.Field[int64](obj.Object, "status", "observedGeneration") < obj.GetGeneration()
	case "Job.batch":
		return b.jobIsDue(obj)
	case "Namespace":
		return !b.HasDefaults(key.Name)
	case "Secret":
		return object.IsTokenSecret(obj) && object.Field[string](obj.Object, "data", "token") == ""
	case "ResourceQuota":
		return !reflect.DeepEqual(object.Field[any](obj.Object, "spec", "hard"), object.Field[any](obj.Object, "status", "hard"))
	case "CertificateSigningRequest.certificates.k8s.io":
		return awaitsSigner(obj)
	case "PersistentVolumeClaim":
		return b.claimIsDue(obj)
	case "Service":
		return b.Slices && b.slicesLag(obj)
	}
	return false
}

// HasDefaults reports whether a namespace has its ServiceAccount and its root authority.
func (b Backlog) HasDefaults(namespace string) bool {
	return b.Get(object.Key{Kind: "ServiceAccount", Namespace: namespace, Name: "default"}) != nil &&
		b.Get(object.Key{Kind: "ConfigMap", Namespace: namespace, Name: object.RootAuthority}) != nil
}

func awaitsSigner(request *unstructured.Unstructured) bool {
	return strings.HasPrefix(object.Field[string](request.Object, "spec", "signerName"), "kubernetes.io/") &&
		object.IsTrue(request, "Approved") && !object.IsTrue(request, "Failed") && object.Field[string](request.Object, "status", "certificate") == ""
}

func hasEnded(pod *unstructured.Unstructured) bool {
	phase := object.Field[string](pod.Object, "status", "phase")
	return phase == "Succeeded" || phase == "Failed"
}

func (b Backlog) ofKind(kind, namespace string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(b.Objects), func(obj *unstructured.Unstructured) bool {
		return obj.GetKind() != kind || obj.GetNamespace() != namespace
	})
}

// jobIsDue picks a Job that is neither over nor has a Pod at work.
func (b Backlog) jobIsDue(job *unstructured.Unstructured) bool {
	spec := object.Field[map[string]any](job.Object, "spec")
	if spec["suspend"] == true || spec["parallelism"] == int64(0) || spec["managedBy"] != nil || object.IsTrue(job, "Complete") || object.IsTrue(job, "Failed") {
		return false
	}
	return !slices.ContainsFunc(b.ofKind("Pod", job.GetNamespace()), func(pod *unstructured.Unstructured) bool {
		return slices.Contains(object.OwnerUIDs(pod), job.GetUID()) && !hasEnded(pod)
	})
}

// claimIsDue picks a claim that has a volume to be bound to, or has yet to be handed to its provisioner.
func (b Backlog) claimIsDue(claim *unstructured.Unstructured) bool {
	if object.Field[string](claim.Object, "status", "phase") != "Pending" {
		return false
	}
	if b.Get(object.Key{Kind: "PersistentVolume", Name: "pvc-" + string(claim.GetUID())}) != nil {
		return true
	}
	name, hasClass := object.Field[map[string]any](claim.Object, "spec")["storageClassName"].(string)
	class, annotations := b.Get(object.Key{Group: "storage.k8s.io", Kind: "StorageClass", Name: name}), claim.GetAnnotations()
	if class == nil {
		return !hasClass
	}
	waits := class.Object["volumeBindingMode"] != "Immediate" && annotations["volume.kubernetes.io/selected-node"] == ""
	return !waits && class.Object["provisioner"] != "kubernetes.io/no-provisioner" && annotations["volume.kubernetes.io/storage-provisioner"] == ""
}

// slicesLag reports whether a Service's EndpointSlices tell of other Pods, or of another readiness, than there are.
func (b Backlog) slicesLag(service *unstructured.Unstructured) bool {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	if len(selector) == 0 || object.Field[string](service.Object, "spec", "type") == "ExternalName" {
		return false
	}
	listed, hasSlice := map[types.UID]bool{}, false
	for _, slice := range b.ofKind("EndpointSlice", service.GetNamespace()) {
		if slices.Contains(object.OwnerUIDs(slice), service.GetUID()) {
			hasSlice = true
			for _, endpoint := range object.Items(slice.Object, "endpoints") {
				listed[types.UID(object.Field[string](endpoint, "targetRef", "uid"))] = object.Field[bool](endpoint, "conditions", "serving")
			}
		}
	}
	for _, pod := range b.ofKind("Pod", service.GetNamespace()) {
		if !labels.SelectorFromSet(selector).Matches(labels.Set(pod.GetLabels())) || object.Field[string](pod.Object, "status", "podIP") == "" || hasEnded(pod) {
			continue
		}
		if serving, found := listed[pod.GetUID()]; !found || serving != object.IsReadyPod(pod) {
			return true
		}
		delete(listed, pod.GetUID())
	}
	return !hasSlice || len(listed) > 0
}
