package state

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// withoutClustersPart drops from a Pod or a workload what a real scheduler, kubelet
// or workload controller has written. That follows timing and history, and is not the
// controller's work. Each case goes by a field that only those components set.
func withoutClustersPart(key object.Key, obj *unstructured.Unstructured) *unstructured.Unstructured {
	has := func(path ...string) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
		return found
	}
	var drop [][]string
	switch kind := key.QualifiedKind(); {
	case kind == "Deployment.apps" && has("metadata", "annotations", revisionAnnotation):
		drop = [][]string{{"status"}, {"metadata", "annotations", revisionAnnotation}}
	case kind == "StatefulSet.apps" && has("status", "collisionCount"), kind == "Job.batch" && has("status", "uncountedTerminatedPods"):
		drop = [][]string{{"status"}}
	case kind == "Pod" && has("status", "hostIP"):
		drop = [][]string{{"status"}, {"spec", "nodeName"}}
	case kind != "Pod":
		return obj
	}
	return without(obj, drop)
}

func without(obj *unstructured.Unstructured, drop [][]string) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	for _, path := range drop {
		unstructured.RemoveNestedField(obj.Object, path...)
	}
	dropTokenVolume(obj.Object["spec"])
	return obj
}

// dropTokenVolume removes the volume that admission adds under a random name, and its mounts.
func dropTokenVolume(value any) {
	members, _ := value.(map[string]any)
	for name, member := range members {
		list, isList := member.([]any)
		if !isList {
			continue
		}
		if name != "volumes" && name != "volumeMounts" {
			for _, item := range list {
				dropTokenVolume(item)
			}
			continue
		}
		members[name] = slices.DeleteFunc(list, func(item any) bool {
			fields, _ := item.(map[string]any)
			volume, _ := fields["name"].(string)
			return strings.HasPrefix(volume, "kube-api-access-")
		})
	}
}
