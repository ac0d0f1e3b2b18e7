package gc

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// protectionWrite lets a terminating claim or volume go once it is not in use.
// The API server adds these finalizers, and only a controller manager removes them.
func (c *Collector) protectionWrite(obj *unstructured.Unstructured) write {
	if obj.GetKind() == catalog.VolumeKind.Kind {
		if object.Field[string](obj.Object, "status", "phase") == "Bound" {
			return nil
		}
		return c.dropFinalizer(obj, "kubernetes.io/pv-protection")
	}
	for key, pod := range c.Mirror.OfKind(catalog.PodKind) {
		if key.Namespace != obj.GetNamespace() || object.Field[string](pod.Object, "spec", "nodeName") == "" {
			continue
		}
		for _, volume := range object.Items(pod.Object, "spec", "volumes") {
			if object.Field[string](volume, "persistentVolumeClaim", "claimName") == obj.GetName() {
				return nil
			}
		}
	}
	return c.dropFinalizer(obj, "kubernetes.io/pvc-protection")
}
