package cluster

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// protectionChore lets a terminating claim or volume go once it is not in use.
// The API server adds these finalizers, and only a controller manager removes them.
func (c *Cluster) protectionChore(obj *unstructured.Unstructured) chore {
	if obj.GetKind() == volumeKind.Kind {
		if field[string](obj.Object, "status", "phase") == "Bound" {
			return nil
		}
		return c.dropFinalizer(obj, "kubernetes.io/pv-protection")
	}
	for key, pod := range c.mirror.ofKind(podKind) {
		if key.Namespace != obj.GetNamespace() || field[string](pod.Object, "spec", "nodeName") == "" {
			continue
		}
		for _, volume := range items(pod.Object, "spec", "volumes") {
			if field[string](volume, "persistentVolumeClaim", "claimName") == obj.GetName() {
				return nil
			}
		}
	}
	return c.dropFinalizer(obj, "kubernetes.io/pvc-protection")
}
