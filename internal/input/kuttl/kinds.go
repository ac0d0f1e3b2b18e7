package kuttl

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// clusterScoped are the kinds of Kubernetes that have no namespace. kuttl asks the server, but cases are read before there is one.
var clusterScoped = strings.Fields(`APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle ComponentStatus
	CSIDriver CSINode CustomResourceDefinition DeviceClass FlowSchema IngressClass IPAddress MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass
	PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// definition returns the spec of the CRD of a kind, or nil.
func definition(crds scenario.Objects, kind schema.GroupKind) map[string]any {
	for _, crd := range slices.Backward(crds) {
		if object.Defines(crd.Unstructured) == kind {
			spec, _ := crd.Object["spec"].(map[string]any)
			return spec
		}
	}
	return nil
}

// placed gives a reference the case's namespace, if it has none and its kind needs one.
func (c *conversion) placed(ref scenario.Ref) scenario.Ref {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	ref.Namespace = cmp.Or(ref.Namespace, c.namespace())
	if crd := definition(c.crds, kind); crd["scope"] == "Cluster" || crd == nil && slices.Contains(clusterScoped, kind.Kind) {
		ref.Namespace = ""
	}
	return ref
}

// asCreated drops a status that the server would drop when kuttl sends it. A scenario would write it.
func (r *reader) asCreated(obj scenario.Object, crds scenario.Objects) scenario.Object {
	gvk := obj.GroupVersionKind()
	versions, _ := definition(crds, gvk.GroupKind())["versions"].([]any)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if _, separate, _ := unstructured.NestedFieldNoCopy(version, "subresources", "status"); version["name"] == gvk.Version && !separate {
			return obj
		}
	}
	if object.KeyOf(obj.Unstructured).IsCore("Node") {
		return obj
	}
	if status, _ := obj.Object["status"].(map[string]any); len(status) > 0 {
		r.warn(obj.Source, "the status of this %s is not written, as by kuttl, where that takes a command", gvk.Kind)
	}
	delete(obj.Object, "status")
	return obj
}
