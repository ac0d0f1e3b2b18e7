package chart

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// apiVersions is what a cluster would tell Helm: the stable built-in versions, each also with its kinds.
// Helm's own default has long-removed betas and no kinds, and so leads charts to objects that no server takes.
func apiVersions() (versions common.VersionSet) {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if isStable(gvk) {
			versions = append(versions, gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func isStable(gvk schema.GroupVersionKind) bool { return gvk.Version == "v1" || gvk.Version == "v2" }
