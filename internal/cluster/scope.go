package cluster

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
)

// isUnmirrored picks Events, and the addresses that the server allots to Services.
func isUnmirrored(kind schema.GroupKind) bool {
	switch kind.String() {
	case "Event", "Event.events.k8s.io", "IPAddress.networking.k8s.io":
		return true
	}
	return false
}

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

// sameContent ignores what a restored object cannot share with its original,
// and the status, which on a full cluster moves by itself.
func sameContent(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(content(a), content(b))
}

// content returns a shallow copy of obj without its status and the metadata that the server assigns.
func content(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	delete(fields, "status")
	if meta, ok := fields["metadata"].(map[string]any); ok {
		meta = maps.Clone(meta)
		for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
			delete(meta, name)
		}
		fields["metadata"] = meta
	}
	return fields
}

func isTerminating(obj *unstructured.Unstructured) bool {
	stamp, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "deletionTimestamp")
	return stamp != nil
}
