package mirror

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/model/object"
)

const chaosMeshGroup = "chaos-mesh.org"

// componentManagers are the field managers of Kubernetes itself.
var componentManagers = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm", "clusterrole-aggregation-controller",
}

// isClustersOwn picks what the components of a full cluster make and keep up, whatever their field managers are called.
func isClustersOwn(key object.Key, obj *unstructured.Unstructured) bool {
	switch key.QualifiedKind() {
	case "Node", "CSINode.storage.k8s.io", "VolumeAttachment.storage.k8s.io", "CSIStorageCapacity.storage.k8s.io", "ResourceSlice.resource.k8s.io":
		return true
	case catalog.CRDKind.String():
		return strings.HasSuffix(key.Name, "."+chaosMeshGroup)
	case "ServiceAccount":
		return key.Name == "default"
	case "ConfigMap":
		return key.Name == object.RootAuthority
	case "Endpoints":
		return obj.GetLabels()["endpoints.kubernetes.io/managed-by"] != ""
	case "EndpointSlice.discovery.k8s.io":
		return strings.HasSuffix(obj.GetLabels()["endpointslice.kubernetes.io/managed-by"], "-controller.k8s.io")
	case "PersistentVolume":
		return obj.GetAnnotations()["pv.kubernetes.io/provisioned-by"] != ""
	case "ClusterRole.rbac.authorization.k8s.io":
		return obj.Object["aggregationRule"] != nil && obj.GetLabels()["kubernetes.io/bootstrapping"] != ""
	case "Pod", "ReplicaSet.apps", "ControllerRevision.apps", "Job.batch":
		owner := metav1.GetControllerOf(obj)
		return owner != nil && (owner.Kind == "Node" || RunsSoftware(object.OwnerKey(obj, owner.APIVersion, owner.Kind, owner.Name)))
	}
	return key.Group == chaosMeshGroup
}

// RunsSoftware picks Pods, and the built-in kinds that make them.
func RunsSoftware(key object.Key) bool {
	return workload.Is(key) || slices.Contains([]string{"Pod", "ReplicationController", "ReplicaSet.apps", "CronJob.batch"}, key.QualifiedKind())
}

// IsNamespaceDefault picks what the controller manager puts back in a namespace for as long as that is active.
func IsNamespaceDefault(key object.Key) bool {
	return key.IsCore("ServiceAccount") && key.Name == "default" || key.IsCore("ConfigMap") && key.Name == object.RootAuthority
}
