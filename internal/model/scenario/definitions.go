package scenario

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// clusterScoped are the kinds of Kubernetes that have no namespace. Files are read before there is a server to ask.
var clusterScoped = strings.Fields(`APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle ComponentStatus
	CSIDriver CSINode CustomResourceDefinition DeviceClass FlowSchema IngressClass IPAddress MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
	PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// Definition returns the spec of the last CRD among the objects that defines a kind, or nil.
func (o Objects) Definition(kind schema.GroupKind) map[string]any {
	for _, crd := range slices.Backward(o) {
		if crd.IsCRD() && object.Defines(crd.Unstructured) == kind {
			return object.Field[map[string]any](crd.Object, "spec")
		}
	}
	return nil
}

// IsClusterScoped reports whether Kubernetes, or a CRD among the objects, gives a kind no namespace.
func (o Objects) IsClusterScoped(kind schema.GroupKind) bool {
	if crd := o.Definition(kind); crd != nil {
		return crd["scope"] == "Cluster"
	}
	return slices.Contains(clusterScoped, kind.Kind)
}
