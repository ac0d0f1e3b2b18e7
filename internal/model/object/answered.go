package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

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
