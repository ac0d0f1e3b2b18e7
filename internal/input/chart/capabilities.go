package chart

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// apiVersions is what a cluster would tell Helm: the stable built-in versions and those of the CRDs, each also with its kinds.
// Helm's own default has long-removed betas and no kinds, and so leads charts to objects that no server takes.
func apiVersions(crds scenario.Objects) (versions common.VersionSet) {
	add := func(gvk schema.GroupVersionKind) {
		versions = append(versions, gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
	}
	for _, crd := range crds {
		for _, version := range object.Items(crd.Object, "spec", "versions") {
			add(object.Defines(crd.Unstructured).WithVersion(object.Field[string](version, "name")))
		}
	}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if isStable(gvk) {
			add(gvk)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func isStable(gvk schema.GroupVersionKind) bool { return gvk.Version == "v1" || gvk.Version == "v2" }
