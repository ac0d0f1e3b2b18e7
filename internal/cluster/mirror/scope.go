package mirror

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// isServersOwn picks what the API server writes for itself, at times of its own choosing.
func isServersOwn(key object.Key, obj *unstructured.Unstructured) bool {
	switch key.GroupKind().String() {
	case "Lease.coordination.k8s.io":
		return obj.GetLabels()["apiserver.kubernetes.io/identity"] != ""
	case "APIService.apiregistration.k8s.io":
		return obj.GetLabels()["kube-aggregator.kubernetes.io/automanaged"] != ""
	case "FlowSchema.flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io":
		return obj.GetAnnotations()["apf.kubernetes.io/autoupdate-spec"] == "true"
	case "ServiceCIDR.networking.k8s.io":
		return key.Name == "kubernetes"
	case "Service", "Endpoints", "EndpointSlice.discovery.k8s.io":
		return key.Namespace == "default" && key.Name == "kubernetes"
	case "ConfigMap":
		return key.Namespace == "kube-system" &&
			(key.Name == "extension-apiserver-authentication" || key.Name == "kube-apiserver-legacy-service-account-token-tracking")
	}
	return false
}
