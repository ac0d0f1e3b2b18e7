package manifest

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// strip removes what `kubectl get -o yaml` shows and no other cluster would accept or mean.
// A Service's addresses and ports may be the user's own choice, so they are left for the server to refuse.
func strip(obj *unstructured.Unstructured) {
	fields := obj.Object
	remove(fields["metadata"], "uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "selfLink",
		"deletionTimestamp", "deletionGracePeriodSeconds")
	removeEntries(fields, []string{"metadata", "annotations"}, "kubectl.kubernetes.io/last-applied-configuration")
	owners, _ := at(fields, "metadata", "ownerReferences").([]any)
	for _, owner := range owners {
		remove(owner, "uid")
	}
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Namespace", "CustomResourceDefinition.apiextensions.k8s.io":
		remove(fields, "status")
	case "Job.batch":
		stripGeneratedSelector(fields)
	case "Pod":
		remove(fields["spec"], "ephemeralContainers")
	case "PersistentVolume":
		remove(at(fields, "spec", "claimRef"), "uid", "resourceVersion")
	case "Secret":
		removeEntries(fields, []string{"metadata", "annotations"}, "kubernetes.io/service-account.uid")
	}
}

// stripGeneratedSelector removes the Job's old UID, by which the server had it select its Pods.
func stripGeneratedSelector(job map[string]any) {
	if at(job, "spec", "manualSelector") == true {
		return
	}
	uidLabels := []string{"batch.kubernetes.io/controller-uid", "controller-uid"}
	removeEntries(job, []string{"metadata", "labels"}, uidLabels...)
	removeEntries(job, []string{"spec", "template", "metadata", "labels"}, uidLabels...)
	removeEntries(job, []string{"spec", "selector", "matchLabels"}, uidLabels...)
	if selector, ok := at(job, "spec", "selector").(map[string]any); ok && len(selector) == 0 {
		remove(job["spec"], "selector")
	}
}

// removeEntries also removes the map at path, if it held nothing else.
func removeEntries(fields map[string]any, path []string, names ...string) {
	if entries, _ := at(fields, path...).(map[string]any); len(entries) > 0 {
		if remove(entries, names...); len(entries) == 0 {
			unstructured.RemoveNestedField(fields, path...)
		}
	}
}

func remove(from any, names ...string) {
	fields, _ := from.(map[string]any)
	for _, name := range names {
		delete(fields, name)
	}
}

func at(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}
